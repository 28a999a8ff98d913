// Runs both analyses and every rule on one linked program.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/ranks/options.h"
#include "analysis/rules/coverage.h"

namespace mpils::rules {

/// For a caller who is waiting.
struct Haste {
  bool usesSecondThread = false;
  /// Gets the first faults that the runs show, long before the other findings, which may explain them differently.
  std::function<void(std::vector<Finding>)> onFirstFaults;
};

/// Immutable once built, so hovers and fixes may read it from any thread.
class Analysis {
 public:
  /// Throws worker::CrashError if a bug in mpils makes it crash.
  Analysis(std::shared_ptr<const ir::Program> program, const ranks::Options& options, const Haste& haste = {});
  ~Analysis();

  Context context() const { return {*program_, *facts_, runs_}; }
  /// In order of location, one for each cause, without fixes.
  const std::vector<Detection>& detections() const { return detections_; }
  const std::vector<CallCoverage>& coverage() const { return coverage_; }

 private:
  void applyRules(const std::stop_token& stop);

  std::shared_ptr<const ir::Program> program_;
  std::unique_ptr<const flow::Facts> facts_;
  ranks::Report runs_;
  std::vector<Detection> detections_;
  std::vector<CallCoverage> coverage_;
};

}  // namespace mpils::rules
