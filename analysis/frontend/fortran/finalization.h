// The calls of FINAL procedures, which the source doesn't show.
#pragma once

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

/// For an object that is deallocated or goes out of scope, and its components.
void finalize(Environment& environment, const ir::Expr& object, std::vector<ir::Stmt>& out);
/// For the variables that go when a procedure returns or a BLOCK ends, at `offset`.
void finalizeVariables(Environment& scope, int32_t offset, std::vector<ir::Stmt>& out);

}  // namespace mpils::fortran
