// Runs both analyses and every rule on one linked program.
#pragma once

#include <memory>
#include <vector>

#include <mutex>
#include <optional>
#include "analysis/ranks/options.h"
#include "analysis/rules/coverage.h"

namespace mpils::rules {

/// All that a report needs of an analysis. It points into no IR, so it can be stored.
struct Conclusions {
  struct Claim {
    Finding finding;
    int mpiVersion = 0;  ///< That its advice needs.
  };

  std::vector<Claim> claims;  ///< One for each detection.
  std::vector<CallCoverage> coverage;
  std::vector<std::string> notes;
};

/// Hovers and fixes may read it from any thread.
class Analysis {
 public:
  /// With conclusions from an earlier process, the work is done only if more than those is asked for.
  /// Throws worker::CrashError if it has crashed on this program before.
  Analysis(std::shared_ptr<const ir::Program> program, ranks::Options options,
           std::optional<Conclusions> known = std::nullopt);
  ~Analysis();

  const ir::Program& program() const { return *program_; }
  const Conclusions& conclusions() const { return conclusions_; }
  Context context() const;
  /// In order of location, one for each cause, without fixes.
  const std::vector<Detection>& detections() const;

 private:
  struct Work;

  const Work& work() const;

  std::shared_ptr<const ir::Program> program_;
  const ranks::Options options_;
  Conclusions conclusions_;
  mutable std::once_flag isDone_;
  mutable std::unique_ptr<const Work> work_;
};

/// What is wrong with calls by themselves. Nothing is run, so the program may be a part of one.
std::vector<Finding> checkSingleCalls(const ir::Program& program);

}  // namespace mpils::rules
