// Constant expressions, as far as kinds, bounds, counts and tags need them: integers and logicals.
#pragma once

#include <optional>
#include <span>

#include "analysis/ir/code.h"

namespace mpils::fortran {

/// Of resolved code. MPI's numeric constants count as their values.
std::optional<int64_t> integerValue(const ir::Expr& expr);
/// An operation or conversion on literals as one literal, in its place. Anything else stays.
ir::Expr folded(ir::Expr expr);
/// A value as initialising a `type` leaves it: converted, and spread over an array.
ir::Expr converted(ir::Expr value, ir::Type type);
bool isLiteral(const ir::Expr& expr);
/// An element's position in an array, if the bounds and subscripts are constant and it lies inside.
std::optional<int64_t> flatIndex(ir::Type array, std::span<const ir::Expr> subscripts);
/// Whether it is MPI_IN_PLACE, MPI_STATUS_IGNORE or another constant that stands for an address.
bool isAddressConstant(const ir::Expr& expr);

/// Constructors and initialisers aren't written out beyond this many elements.
constexpr int64_t maxListLength = 4096;

}  // namespace mpils::fortran
