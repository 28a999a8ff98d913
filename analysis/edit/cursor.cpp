#include "analysis/edit/cursor.h"

#include <algorithm>
#include <functional>

#include "analysis/ir/walk.h"

namespace mpils::edit {
namespace {

using ir::ExprKind;

bool descend(const Body& body, const std::function<bool(const ir::Stmt&)>& isGoal, std::vector<Cursor::Step>& steps) {
  for (size_t index = 0; index < body.size(); ++index) {
    const ir::Stmt& stmt = body[index];
    steps.push_back({&body, index});
    if (isGoal(stmt) || descend(stmt.body, isGoal, steps) || descend(stmt.otherwise, isGoal, steps)) return true;
    steps.pop_back();
  }
  return false;
}

bool holds(const std::vector<ir::Expr>& exprs, const ir::Expr* goal) {
  return std::ranges::any_of(exprs, [&](const ir::Expr& expr) { return &expr == goal || holds(expr.operands, goal); });
}

bool hasAllArguments(const ir::Expr& call) {
  const std::vector<mpi::Parameter>& parameters = ir::routineOf(call)->parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (!parameters[index].onlyInC && (index >= call.operands.size() || call.operands[index].kind == ExprKind::Absent))
      return false;
  }
  return true;
}

}  // namespace

std::optional<Cursor> Cursor::of(const ir::Function& function, const ir::Stmt& stmt) {
  std::vector<Step> steps;
  if (!descend(function.body, [&](const ir::Stmt& each) { return &each == &stmt; }, steps)) return std::nullopt;
  return Cursor(std::move(steps));
}

std::optional<Cursor> Cursor::of(const ir::Site& site) {
  std::vector<Step> steps;
  if (!site || !descend(site.function->body, [&](const ir::Stmt& each) { return holds(each.exprs, site.expr); }, steps))
    return std::nullopt;
  return Cursor(std::move(steps));
}

std::optional<Cursor> Cursor::parent() const {
  if (steps_.size() == 1) return std::nullopt;
  return Cursor({steps_.begin(), steps_.end() - 1});
}

std::optional<Cursor> Cursor::innermostLoop() const {
  auto outer = parent();
  while (outer && (!ir::isLoop(outer->stmt()) || outer->stmt().fromMacro)) outer = outer->parent();
  return outer;
}

bool Cursor::isInside(const ir::Stmt& ancestor) const {
  return std::ranges::any_of(steps_, [&](const Step& step) { return &step.stmt() == &ancestor; });
}

// A half-typed call is nothing to rewrite, and so callers may rely on its arguments.
const ir::Expr* soleMpiCall(const ir::Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Expression || stmt.exprs.empty()) return nullptr;
  const ir::Expr* expr = &ir::withoutCasts(stmt.exprs.front());
  if (expr->kind == ExprKind::Assign && expr->op == ir::Op::None) expr = &ir::withoutCasts(expr->operands[1]);
  return expr->kind == ExprKind::MpiCall && ir::routineOf(*expr)->returnsErrorCode && hasAllArguments(*expr) ? expr
                                                                                                             : nullptr;
}

const ir::Stmt& writtenLoop(const Cursor& loop) {
  const auto outer = loop.parent();
  const bool isFor = outer && outer->stmt().kind == ir::StmtKind::Block && outer->stmt().span == loop.stmt().span;
  return isFor ? outer->stmt() : loop.stmt();
}

}  // namespace mpils::edit
