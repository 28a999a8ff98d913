#include "measure/scaling/computing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mpils::scaling {
namespace {

/// Seconds a byte, between the sizes that were measured.
double memorySeconds(const Machine& machine, double workingSet, double ranks) {
  const double crowding = ranks >= machine.ranksPerNode ? 1 : (ranks - 1) / (machine.ranksPerNode - 1);
  const auto secondsOf = [&](const MemoryRate& rate) { return std::lerp(1 / rate.alone, 1 / rate.together, crowding); };
  const auto above = std::ranges::upper_bound(machine.memory, workingSet, {}, &MemoryRate::bytes);
  if (above == machine.memory.begin()) return secondsOf(*above);
  const auto below = above - 1;
  if (above == machine.memory.end()) return secondsOf(*below);
  return std::lerp(secondsOf(*below), secondsOf(*above),
                   std::log(workingSet / below->bytes) / std::log(above->bytes / below->bytes));
}

/// From 0 on the fewest ranks that were timed to 1 on the most.
double crowdingAt(const Model& model, double ranks) {
  double fewest = INFINITY;
  double most = 0;
  for (const Timing& timing : model.timings) {
    fewest = std::min(fewest, timing.point.at("p"));
    most = std::max(most, timing.point.at("p"));
  }
  return most > fewest ? std::clamp((ranks - fewest) / (most - fewest), 0.0, 1.0) : 0;
}

/// What each block would take on the busiest rank if only the core counted, and if only the memory did.
class Demands {
 public:
  Demands(const Model& model, const Machine& machine, const Point& point)
      : crowding_(crowdingAt(model, point.at("p"))) {
    const double workingSet = model.workingSet.at(point);
    const double secondsPerByte = memorySeconds(machine, workingSet, point.at("p"));
    freshMemorySeconds_ = workingSet / machine.freshMemory;
    for (const Block& block : model.blocks) {
      const double passes = busiestShare(block.busiestPasses, block.passes, point);
      blocks_.emplace_back(passes * coreSeconds(block.work, machine.rates),
                           passes * block.work.streamedBytes * secondsPerByte);
    }
  }

  Computing under(const Slowdown& slowdown) const {
    Computing computing{.freshMemorySeconds = freshMemorySeconds_};
    const double crowded = std::lerp(1.0, slowdown.crowded, crowding_);
    // Computing and moving data overlap, but not fully where they take about as long.
    for (const auto& [core, memory] : blocks_)
      computing.blockSeconds.push_back(crowded * std::hypot(slowdown.core * core, slowdown.memory * memory));
    return computing;
  }

 private:
  double crowding_;
  std::vector<std::pair<double, double>> blocks_;
  double freshMemorySeconds_ = 0;
};

/// Shorter runs time the start of the program rather than its loops, and runs count fully only from `fullRun`.
constexpr double shortestRun = 1e-3;
constexpr double fullRun = 0.02;
constexpr double mostCrowded = 1.5;

/// Absolute errors, so that one disturbed run can't pull the fit, and a disturbed run is always a slower one.
/// Compilers change a loop's instructions far more than its traffic, so moving the memory's factor costs more.
double missOf(const Slowdown& slowdown, const std::vector<std::pair<Demands, double>>& runs) {
  double weights = 0;
  double misses = 0;
  for (const auto& [demands, seconds] : runs) {
    const double excess = std::log(demands.under(slowdown).seconds() / seconds);
    const double weight = std::min(seconds, fullRun);
    weights += weight;
    misses += weight * (excess > 0 ? 1.25 * excess : -excess);
  }
  return misses / weights + 0.02 * std::abs(std::log(slowdown.core)) +
         (slowdown.memory > 1 ? 0.3 : -0.1) * std::log(slowdown.memory);
}

}  // namespace

double coreSeconds(const Work& work, const OperationRates& rates) {
  return std::max({work.instructions / rates.instructions, work.flops / rates.flops,
                   work.dependentFlops / rates.dependentFlops, work.divisions / rates.divisions,
                   work.loads / rates.loads, work.stores / rates.stores}) +
         work.mathCalls / rates.mathCalls;
}

double Computing::seconds() const {
  return std::accumulate(blockSeconds.begin(), blockSeconds.end(), freshMemorySeconds);
}

Computing computingAt(const Model& model, const Machine& machine, const Slowdown& slowdown, const Point& point) {
  return Demands(model, machine, point).under(slowdown);
}

Slowdown slowdownOf(const Model& model) {
  std::vector<std::pair<Demands, double>> runs;
  for (const Timing& timing : model.timings) {
    if (timing.computeSeconds >= shortestRun && crowdingAt(model, timing.point.at("p")) == 0)
      runs.emplace_back(Demands(model, model.machine, timing.point), timing.computeSeconds);
  }
  Slowdown best;
  double leastMiss = INFINITY;
  for (int memory = -12; memory <= 6 && !runs.empty(); ++memory) {
    for (int core = -128; core <= 256; ++core) {
      const Slowdown slowdown{std::exp2(core / 32.0), std::exp2(memory / 4.0)};
      const double miss = missOf(slowdown, runs);
      if (miss < leastMiss) best = slowdown;
      leastMiss = std::min(leastMiss, miss);
    }
  }
  // Busy cores lower each other's clock, and every step waits for the slowest of them.
  for (const Timing& timing : model.timings) {
    if (timing.computeSeconds < shortestRun || crowdingAt(model, timing.point.at("p")) < 1) continue;
    const Computing alone = computingAt(model, model.machine, best, timing.point);
    const double inBlocks = alone.seconds() - alone.freshMemorySeconds;
    if (inBlocks > 0)
      best.crowded = std::clamp((timing.computeSeconds - alone.freshMemorySeconds) / inBlocks, 1.0, mostCrowded);
  }
  return best;
}

}  // namespace mpils::scaling
