// Runs a command with the profiler preloaded, and turns what its ranks leave behind into a Profile.
#pragma once

#include <string>

#include "measure/profile/profile.h"
#include "measure/profile/system.h"

namespace mpils::profile {

struct Run {
  Command command;      ///< Such as mpiexec -n 4 ./app.
  std::string scratch;  ///< A folder that every rank can write to. Empty for the current one.
  std::string library;  ///< Empty for the profiler that came with mpils.
};

struct Recording {
  Profile profile;
  Outcome outcome;  ///< May be a failure, if that came after every rank had reached MPI_Finalize.
};

/// Paths are relative to the caller's current folder, where they lie under it, whatever the command's folder is.
/// Throws Error unless every rank reached MPI_Finalize.
Recording record(const Run& run);

}  // namespace mpils::profile
