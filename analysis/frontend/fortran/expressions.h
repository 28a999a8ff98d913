// Resolves parsed expressions: every name becomes a place, a constant or a call, and every node gets a type.
#pragma once

#include <span>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

ir::Expr lower(Environment& environment, const ir::Expr& expr);
/// For what is written to, where `name(i)` is an array element even if nothing says so.
ir::Expr lowerTarget(Environment& environment, const ir::Expr& expr);
std::vector<ir::Expr> lowerAll(Environment& environment, std::span<const ir::Expr> exprs);
/// The value of a named constant.
const ir::Expr& valueOf(Symbol& constant);
/// The field `name` of a resolved record, or of each of an array of them.
ir::Expr selectComponent(Environment& environment, ir::Expr base, Name name, ir::Span span);
/// What a declaration's initialiser puts in storage of that type. Absent if it has none.
ir::Expr initialValue(Environment& environment, const Declaration& declaration, ir::Type stored);

/// Calls `visit` with each item of an implied DO, its variable standing for each value in turn.
/// False if the bounds aren't constant, or `visit` returns false.
bool unroll(Environment& environment, const ir::Expr& loop, const std::function<bool(const ir::Expr&)>& visit);

}  // namespace mpils::fortran
