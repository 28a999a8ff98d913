// READ, WRITE, PRINT and the file statements, as the builtins that C's library calls become.
#pragma once

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

void lowerTransfer(Environment& environment, const ir::Expr& statement, std::vector<ir::Stmt>& out);
/// The value of a parsed statement's Keyword, or null.
const ir::Expr* specifier(const ir::Expr& statement, std::string_view name);

}  // namespace mpils::fortran
