// The way into the Fortran front end. Only Flang's prescanner and parser run: its semantics pass aborts on half-typed
// code, and needs every module compiled.
#pragma once

#include "analysis/frontend/request.h"
#include "analysis/project/fortran/parsed.h"

namespace mpils::flang {

fortran::ParsedFile parse(const frontend::ParseRequest& request);

}  // namespace mpils::flang
