// Builds one file's functions, globals and records.
#pragma once

#include "analysis/project/fortran/project.h"

namespace mpils::fortran {

ir::Unit buildUnit(Project& project, const ParsedFile& file);

}  // namespace mpils::fortran
