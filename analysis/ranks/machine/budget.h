// How much one rank may spend on what. Steps are counted, not time, so results repeat.
//
// A rank starts with generous allowances, which run a small program exactly. Once it has taken many steps the program
// is a large one, whose long loops can't be run anyway, and the allowances shrink.
#pragma once

#include <cstdint>
#include <optional>

namespace mpils::ranks {

/// How far a loop has come.
struct LoopProgress {
  uint64_t firstStep = 0;
  int64_t iteration = 0;
  std::optional<int64_t> remaining;  ///< Iterations, if they are known.
  int64_t repeats = 1;               ///< How often the loops right around it will run it, this time included.
};

class Budget {
 public:
  struct Allowance {
    uint64_t deadline = 0;  ///< The step at which the enclosing quiet loops have used it up.
    bool isReduced = false;
  };

  /// So few more iterations cost no more than a summary, and keep what they compute.
  static constexpr int64_t fewIterations = 3;

  uint64_t steps() const { return steps_; }
  void spend(uint64_t count) { steps_ += count; }
  /// True every few thousand steps.
  bool isReportDue() {
    constexpr uint64_t interval = 4096;
    if (steps_ < nextReport_) return false;
    nextReport_ = steps_ + interval;
    return true;
  }

  /// Whether a long loop over real numbers gets one pass that only makes its results unknown.
  bool sweepsNumerics() const;

  void beginSpeculation();
  /// From then on, speculation makes one pass through each loop and each function.
  bool isSpeculationOverdue() const { return steps_ > speculationDeadline_; }

  /// Returns what `endQuietLoop` wants back. A loop that stores integers may build a table of neighbours. One that has
  /// overrun, so that it was summarised after many steps, would waste a generous allowance again.
  Allowance beginQuietLoop(bool storesIntegers, bool hasOverrun);
  /// Whether it has taken more steps than a reduced allowance has.
  bool endQuietLoop(const Allowance& outer, uint64_t firstStep);
  /// Whether it is time to ask `isTooCostly`.
  bool doubtsQuietLoop(int64_t iteration) const { return iteration == 2 || steps_ > quiet_.deadline; }
  /// Whether the rest of a quiet loop is to be summarised.
  bool isTooCostly(const LoopProgress& loop) const;

  /// Whether it is time to ask `isWorthShortening`.
  bool doubtsCommunicatingLoop(uint64_t firstStep, int64_t iteration) const;
  static bool isWorthShortening(const LoopProgress& loop);

 private:
  uint64_t allowance(uint64_t generous) const;

  uint64_t steps_ = 0;
  uint64_t nextReport_ = 0;
  Allowance quiet_;
  uint64_t speculationDeadline_ = 0;
};

}  // namespace mpils::ranks
