// A fix is checked before it is offered: applied in memory, parsed and analysed again.
#pragma once

#include <span>
#include <stop_token>
#include <string>

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

struct Verdict {
  /// Why the edits must not be offered. Empty if they parse, remove the finding that they are for, lose no coverage,
  /// and add no finding other than those that the fault was hiding.
  std::string objection;
  /// The errors and warnings that they remove.
  std::vector<Finding> mended;
  bool isLasting = true;  ///< Not if a worker or a stop may be to blame.
};

class StoredAnalyses;

/// Applies edits in memory, and compares each program that they affect before and after.
class Trial {
 public:
  /// `findings` are those that the edits are meant to remove.
  Trial(const Snapshot& snapshot, workspace::Parser& parser, std::span<const Edit> edits,
        std::span<const Finding* const> findings, std::stop_token stop);

  Verdict onAll(const StoredAnalyses& stored);

 private:
  /// Parses and links the edited files, once. Returns an objection, or nothing.
  const std::string& apply();
  Verdict on(const rules::Analysis& before);

  const Snapshot& snapshot_;
  workspace::Parser& parser_;
  std::span<const Edit> edits_;
  std::span<const Finding* const> findings_;
  std::stop_token stop_;
  std::vector<const rules::Analysis*> affected_;
  std::optional<std::string> objection_;
  std::vector<ir::Program> programs_;
};

}  // namespace mpils::ide
