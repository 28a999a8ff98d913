// Which routines the profiler wraps, and what it must know about each, derived from the routine table.
#pragma once

#include <string>

#include "analysis/mpi/routine.h"

namespace mpils::profile {

/// Whether its calls are sites: those that move data or may wait for another rank, and not the local queries.
bool isMeasured(const mpi::Routine& routine);

/// The text of runtime/profiler/routines.def. It is committed, so that runtime/ builds alone.
std::string wrapperRows();

}  // namespace mpils::profile
