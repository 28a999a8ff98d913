// Runs both analyses and every rule on one linked program.
#pragma once

#include <memory>
#include <vector>

#include "analysis/ranks/options.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

/// Immutable once built, so hovers and fixes may read it from any thread.
class Analysis {
 public:
  Analysis(std::shared_ptr<const ir::Program> program, const ranks::Options& options);
  ~Analysis();

  Context context() const { return {*program_, *facts_, runs_}; }
  /// In order of location, one for each cause, without fixes.
  const std::vector<Detection>& detections() const { return detections_; }

 private:
  std::shared_ptr<const ir::Program> program_;
  std::unique_ptr<const flow::Facts> facts_;
  ranks::Report runs_;
  std::vector<Detection> detections_;
};

}  // namespace mpils::rules
