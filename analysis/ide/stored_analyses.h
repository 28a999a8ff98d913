// What was concluded about each program, kept on disk, so that a later `check` redoes only those that have changed.
#pragma once

#include <functional>
#include "analysis/base/cache.h"
#include "analysis/ide/snapshot.h"

namespace mpils::ide {

/// Thread-safe.
class StoredAnalyses {
 public:
  /// With an empty name it keeps nothing.
  explicit StoredAnalyses(std::string folder) : cache_(std::move(folder)) {}

  std::shared_ptr<const rules::Analysis> analyse(ir::Program program, const ranks::Options& options) const;

  /// What `compute` makes of a question about one analysis. An answer is kept only if `isLasting` says so.
  template <class Compute, class IsLasting>
  auto answer(const Snapshot& snapshot, const rules::Analysis& analysis, const std::string& question, Compute compute,
              IsLasting isLasting) const {
    if (!cache_.isOn() || !snapshot.project->settings().runs.empty()) return compute();
    const std::string key = keyOf(snapshot, analysis) + question;
    if (auto known = cache_.read<decltype(compute())>(key)) return std::move(*known);
    auto fresh = compute();
    if (std::invoke(isLasting, fresh)) cache_.write(key, fresh);
    return fresh;
  }

 private:
  static std::string keyOf(const Snapshot& snapshot, const rules::Analysis& analysis);

  Cache cache_;
};

}  // namespace mpils::ide
