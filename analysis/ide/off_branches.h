// MPI calls in `#if` branches that are off get the checks of a single call: their files are parsed once more, with the
// macros that switch as many of them on as go together.
#pragma once

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

/// `parser` serves nothing else, so that it keeps its earlier parses for the next edit.
std::vector<Finding> checkOffBranches(const Snapshot& snapshot, const std::vector<Name>& targets,
                                      workspace::Parser& parser, unsigned jobs, const std::stop_token& stop);

}  // namespace mpils::ide
