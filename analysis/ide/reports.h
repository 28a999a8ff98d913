// Turns the analyses of many programs, which may share code, into one report a file.
#pragma once

#include <vector>

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

/// One report for each of `targets`, which are sorted, and for each other file with a fault in their programs or a
/// hint that involves them, and for each header in `folders` that has calls.
std::vector<FileReport> collectReports(const Snapshot& snapshot, const std::vector<Name>& targets,
                                       const std::vector<Name>& folders);

/// The detection of the same rule at the same place, or null.
const rules::Detection* findDetection(const rules::Analysis& analysis, const Finding& finding);

/// Whether there is such a detection. This never makes a stored analysis do its work again.
bool claims(const rules::Analysis& analysis, const Finding& finding);

}  // namespace mpils::ide
