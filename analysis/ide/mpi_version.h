// Which version of the standard the user's MPI implements, so that no fix calls a routine that it lacks.
#pragma once

#include <optional>
#include <string>

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

/// Every library still in use has it.
constexpr int assumedMpiVersion = 31;

/// As mpi::Routine::sinceVersion. From the settings; else from an `mpi.h` on the include path of the file at `path`;
/// else that of the program's newest routine, if that is above the assumed one.
std::optional<int> knownMpiVersion(const Snapshot& snapshot, const ir::Program& program, Name path);

/// "MPI 4.0".
std::string describeMpiVersion(int version);

}  // namespace mpils::ide
