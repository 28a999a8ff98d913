// Runs both analyses and every rule on one linked program.
#pragma once

#include <memory>
#include <vector>

#include "analysis/ranks/options.h"
#include "analysis/rules/coverage.h"

namespace mpils::rules {

/// Immutable once built, so hovers and fixes may read it from any thread.
class Analysis {
 public:
  /// Throws worker::CrashError if it has crashed on this program before.
  Analysis(std::shared_ptr<const ir::Program> program, const ranks::Options& options);
  ~Analysis();

  Context context() const { return {*program_, *facts_, runs_}; }
  /// In order of location, one for each cause, without fixes.
  const std::vector<Detection>& detections() const { return detections_; }
  const std::vector<CallCoverage>& coverage() const { return coverage_; }

 private:
  void applyRules(uint64_t programKey, const ranks::Options& options);

  std::shared_ptr<const ir::Program> program_;
  std::unique_ptr<const flow::Facts> facts_;
  ranks::Report runs_;
  std::vector<Detection> detections_;
  std::vector<CallCoverage> coverage_;
  std::vector<std::shared_ptr<const void>> views_;  ///< Their facts, which the next edit will need again.
};

}  // namespace mpils::rules
