// DATA statements, which initialise variables piecemeal, as one initialiser for each variable.
#pragma once

#include <unordered_map>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

std::unordered_map<const Symbol*, ir::Expr> initialisersFromData(Environment& environment);
/// What static storage of that type holds when nothing sets it.
ir::Expr zeroOf(ir::Type type);

}  // namespace mpils::fortran
