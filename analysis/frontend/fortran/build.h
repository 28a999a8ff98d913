// Shorthand for the IR nodes that reading and resolving Fortran make.
#pragma once

#include <utility>

#include "analysis/ir/code.h"

namespace mpils::fortran {

inline ir::Expr absent() { return {.kind = ir::ExprKind::Absent}; }
inline bool isAbsent(const ir::Expr& expr) { return expr.kind == ir::ExprKind::Absent; }

/// Moves its operands, which a braced list would copy.
template <class... Operands>
ir::Expr node(ir::ExprKind kind, Operands&&... operands) {
  ir::Expr result{.kind = kind};
  result.operands.reserve(sizeof...(operands));
  (result.operands.push_back(std::forward<Operands>(operands)), ...);
  if constexpr (sizeof...(operands) > 0) result.span = result.operands.front().span;
  return result;
}

ir::Expr integer(int64_t value, ir::Type type = {});
ir::Expr identifier(std::string_view name, ir::Span span);
ir::Expr keyword(std::string_view name, ir::Expr value);
ir::Expr unary(ir::Op op, ir::Expr operand, ir::Type type = {});
ir::Expr binary(ir::Op op, ir::Expr left, ir::Expr right, ir::Type type = {});
ir::Expr builtin(ir::Builtin which, std::string_view name, std::vector<ir::Expr> operands, ir::Type type = {});
ir::Expr section(ir::Expr lower, ir::Expr upper);
ir::Expr assign(ir::Expr place, ir::Expr value);
/// These have no text of their own.
ir::Expr deref(ir::Expr pointer);
ir::Expr addressOf(ir::Expr place);

ir::Stmt statement(ir::Expr expr);
ir::Stmt implicitStatement(ir::Expr expr);
ir::Stmt implicitIf(ir::Expr condition, ir::Stmt then);

/// Moves a whole tree to `span`, for code that is written elsewhere.
void relocate(ir::Expr& expr, ir::Span span);

template <class Visit>
void modifyExprs(ir::Expr& expr, Visit&& visit) {
  for (ir::Expr& operand : expr.operands) modifyExprs(operand, visit);
  visit(expr);
}

template <class Visit>
void modifyExprs(std::vector<ir::Stmt>& body, Visit&& visit) {
  for (ir::Stmt& stmt : body) {
    for (ir::Expr& expr : stmt.exprs) modifyExprs(expr, visit);
    modifyExprs(stmt.body, visit);
    modifyExprs(stmt.otherwise, visit);
  }
}

}  // namespace mpils::fortran
