// Procedure references: which procedure is meant, and how each argument is passed.
#pragma once

#include <span>

#include "analysis/frontend/fortran/environment.h"
#include "analysis/frontend/fortran/types.h"

namespace mpils::fortran {

/// `name(arguments...)` where `name` is no array: a procedure, generic, intrinsic, MPI routine or type.
/// The arguments are unresolved.
ir::Expr callNamed(Environment& environment, const ir::Expr& name, std::span<const ir::Expr> arguments,
                   bool isStatement);
/// `object%name(arguments...)`, with the object resolved. Empty if that names a data component.
std::optional<ir::Expr> callBound(Environment& environment, const ir::Expr& object, const ir::Expr& member,
                                  std::span<const ir::Expr> arguments, bool isStatement);
/// A defined operation or assignment on resolved operands, if one fits.
std::optional<ir::Expr> callOperator(Environment& environment, Name generic, const std::vector<ir::Expr>& operands);
/// The FINAL procedure that the type itself has for a resolved object of that rank.
std::optional<ir::Expr> callFinal(const RecordLayout& layout, const ir::Expr& object);
/// A procedure as an argument or a pointer's target.
ir::Expr procedureValue(Environment& environment, Symbol& procedure, ir::Span span);

/// What virtual calls of a type's bindings, and of its ancestors', reach in it.
std::vector<ir::Overrider> overridersOf(const RecordLayout& layout);

/// Puts resolved arguments in the order of `names`, with Absent for those left out. Surplus ones come after.
std::vector<ir::Expr> inOrder(std::vector<ir::Expr> arguments, std::span<const std::string_view> names);
/// As Fortran passes an argument that has no other instructions.
ir::Expr byReference(ir::Expr argument);

}  // namespace mpils::fortran
