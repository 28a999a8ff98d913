// The rewrites on offer at a place in a file, each verified, or with the reason why it can't be made.
#pragma once

#include "analysis/ide/driver.h"

namespace mpils::ide {

/// The MPI call that starts on the line of `place`, or goes on over it. Empty if there is none.
std::optional<Location> callAt(const Snapshot& snapshot, const Location& place);

/// For the call that `callAt` found. One with an objection has no edits. None in a program whose runs show a fault.
std::vector<TriedFix> tryRefactorings(Driver& driver, const Snapshot& snapshot, const Location& call,
                                      const std::stop_token& stop = {});

}  // namespace mpils::ide
