// Ways from one MPI call to the others that it has to do with. Elsewhere they say nothing, so other servers answer.
#pragma once

#include <vector>

#include "analysis/ide/snapshot.h"

namespace mpils::features {

/// On a routine's name: the calls that it matched in some run, and those that start or complete its request.
/// On a request argument: only the latter.
std::vector<Location> partnersAt(const ide::Snapshot& snapshot, Name path, uint32_t offset);

/// On a variable, wherever a function names it: the MPI calls of that file in which it takes part.
std::vector<Location> callsSharingVariableAt(const ide::Snapshot& snapshot, Name path, uint32_t offset);

/// The functions written in a file, each once, although a header's are in every unit that includes it.
std::vector<ir::PlacedFunction> functionsIn(const ide::Snapshot& snapshot, Name path);

}  // namespace mpils::features
