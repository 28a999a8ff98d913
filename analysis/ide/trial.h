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
  bool hasParsed = true;  ///< If not, a worker may be to blame.
};

/// `findings` are those of the checker that the edits are for, if any.
Verdict tryEdits(const Snapshot& snapshot, workspace::Parser& parser, std::span<const Edit> edits,
                 std::span<const Finding* const> findings, const std::stop_token& stop);

/// The analyses that the edits affect, those that show the first finding first.
std::vector<const rules::Analysis*> affectedAnalyses(const Snapshot& snapshot, std::span<const Edit> edits,
                                                     std::span<const Finding* const> findings);

}  // namespace mpils::ide
