// Fortran's intrinsic procedures and the common extensions, as the IR's operators, casts and builtins.
#pragma once

#include <span>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

/// Empty if no intrinsic has that name; otherwise it takes the resolved arguments.
std::optional<ir::Expr> callIntrinsic(Environment& environment, Name name, std::vector<ir::Expr>& arguments,
                                      bool isStatement);

/// `element`, or an array of it if any operand is an array.
ir::Type elementalType(ir::Type element, std::span<const ir::Expr> operands);

}  // namespace mpils::fortran
