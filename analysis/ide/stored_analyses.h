// What programs' analyses and trials of fixes concluded, kept on disk, so that a later `check` redoes only the programs
// that have changed.
#pragma once

#include "analysis/base/cache.h"
#include "analysis/ide/trial.h"

namespace mpils::ide {

/// Thread-safe.
class StoredAnalyses {
 public:
  /// With an empty name it keeps nothing.
  explicit StoredAnalyses(std::string folder) : cache_(std::move(folder)) {}

  std::shared_ptr<const rules::Analysis> analyse(ir::Program program, const ranks::Options& options) const;
  /// As ide::tryEdits.
  Verdict tryEdits(const Snapshot& snapshot, workspace::Parser& parser, std::span<const Edit> edits,
                   std::span<const Finding* const> findings, const std::stop_token& stop) const;

 private:
  Cache cache_;
};

}  // namespace mpils::ide
