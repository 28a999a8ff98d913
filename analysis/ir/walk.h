// Traversals and the small questions about a node that every analysis asks.
#pragma once

#include "analysis/ir/code.h"
#include "analysis/mpi/constant.h"
#include "analysis/mpi/routine.h"

namespace mpils::ir {

/// Front ends cut deeper trees off with Unknown or Opaque, so recursing over the IR is safe.
constexpr int maxNesting = 256;

/// Visits parents before their operands.
template <class Visit>
void forEachExpr(const Expr& expr, Visit&& visit) {
  visit(expr);
  for (const Expr& operand : expr.operands) forEachExpr(operand, visit);
}

template <class Visit>
void forEachStmt(const Stmt& stmt, Visit&& visit) {
  visit(stmt);
  for (const Stmt& child : stmt.body) forEachStmt(child, visit);
  for (const Stmt& child : stmt.otherwise) forEachStmt(child, visit);
}

template <class Visit>
void forEachStmt(const std::vector<Stmt>& body, Visit&& visit) {
  for (const Stmt& stmt : body) forEachStmt(stmt, visit);
}

template <class Visit>
void forEachExpr(const Stmt& root, Visit&& visit) {
  forEachStmt(root, [&](const Stmt& stmt) {
    for (const Expr& expr : stmt.exprs) forEachExpr(expr, visit);
  });
}

template <class Visit>
void forEachExpr(const std::vector<Stmt>& body, Visit&& visit) {
  for (const Stmt& stmt : body) forEachExpr(stmt, visit);
}

inline const mpi::Routine* routineOf(const Expr& expr) {
  return expr.kind == ExprKind::MpiCall ? &mpi::routine(expr.integer) : nullptr;
}

/// Null if `call` is no MPI call, its routine has no such parameter, or the argument was omitted.
inline const Expr* argumentOf(const Expr& call, mpi::Role role) {
  const mpi::Routine* routine = routineOf(call);
  const auto index = routine ? routine->indexOf(role) : std::nullopt;
  if (!index || *index >= call.operands.size() || call.operands[*index].kind == ExprKind::Absent) return nullptr;
  return &call.operands[*index];
}

inline const Expr& withoutCasts(const Expr& expr) {
  return expr.kind == ExprKind::Cast ? withoutCasts(expr.operands.front()) : expr;
}

inline const mpi::Constant* constantOf(const Expr& expr) {
  const Expr& bare = withoutCasts(expr);
  return bare.kind == ExprKind::MpiConstant ? &mpi::constant(bare.integer) : nullptr;
}

inline bool isPlace(const Expr& expr) {
  using enum ExprKind;
  return expr.kind == Local || expr.kind == Global || expr.kind == Member || expr.kind == Index || expr.kind == Deref;
}

/// Of a function that is not MPI's or built in.
inline bool isCall(const Expr& expr) {
  return expr.kind == ExprKind::Call || expr.kind == ExprKind::Construct || expr.kind == ExprKind::IndirectCall;
}

inline bool isAssignment(const Expr& expr) {
  return expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign;
}

inline bool isLoop(const Stmt& stmt) {
  return stmt.kind == StmtKind::While || stmt.kind == StmtKind::DoWhile || stmt.kind == StmtKind::Do;
}

}  // namespace mpils::ir
