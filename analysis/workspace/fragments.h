// Files with the name of a source that are meant to be included. Alone they make no sense, and would raise false
// alarms.
#pragma once

#include "analysis/workspace/sources.h"

namespace mpils::workspace {

/// Whether the file has errors when parsed alone, and another one includes it. It is analysed there.
bool isFragment(const Sources& sources, Name path);
/// Whether it is Fortran statements that only read as a main program: one with errors, no name and no MPI_Init.
bool isLooseFortran(const ir::Unit& unit);

}  // namespace mpils::workspace
