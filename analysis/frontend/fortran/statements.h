// Resolves parsed statements, spelling out what Fortran leaves implied.
#pragma once

#include <span>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

void lowerBody(Environment& environment, std::span<const ir::Stmt> body, std::vector<ir::Stmt>& out);
/// RETURN, with a function's result.
ir::Stmt returnStatement(Environment& environment, ir::Span span);

}  // namespace mpils::fortran
