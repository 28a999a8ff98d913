#include "analysis/parallelize/updates.h"

#include "analysis/ir/accumulation.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::parallelize {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::TypeKind;

bool assigns(const Expr& root) {
  bool found = false;
  ir::forEachExpr(root, [&](const Expr& expr) { found |= isAssignment(expr); });
  return found;
}

void noteChoice(const Expr& place, const Expr& choice, Updates& updates) {
  for (const size_t arm : {1, 2}) {
    const Expr& kept = ir::withoutWidening(choice.operands[arm], place.type);
    if (!ir::isPlace(kept) || !isSameExpr(kept, place)) continue;
    const auto extreme = ir::extremeChosenBy(choice.operands[0], choice.operands[3 - arm], place);
    if (!extreme || !extreme->isExact) continue;
    const Op opposite = extreme->op == Op::Max ? Op::Min : Op::Max;
    updates[&place] = updates[&kept] = updates[extreme->earlier] = arm == 2 ? extreme->op : opposite;
  }
}

void noteAssignment(const Expr& assignment, Updates& updates) {
  if (assignment.kind == ExprKind::Sequence) {
    for (const Expr& part : assignment.operands) noteAssignment(part, updates);
  }
  if (!isAssignment(assignment) || assignment.operands[0].type->kind == TypeKind::Pointer) return;
  const Expr& place = assignment.operands[0];
  const Expr& value = ir::withoutWidening(assignment.operands[1], place.type);
  const bool isPlain = assignment.op == Op::None;
  if (isPlain && (assigns(value) || assigns(place))) return;
  if (isPlain && value.kind == ExprKind::Conditional) return noteChoice(place, value, updates);
  const auto accumulation = ir::accumulationOf(assignment);
  if (!accumulation || !accumulation->isExact) return;
  updates[&place] = accumulation->op;
  if (accumulation->earlier) updates[accumulation->earlier] = accumulation->op;
}

void noteBranch(const ir::Stmt& branch, Updates& updates) {
  if (!branch.otherwise.empty() || branch.body.size() != 1 || branch.body[0].kind != ir::StmtKind::Expression) return;
  const Expr& assignment = branch.body[0].exprs[0];
  if (assignment.kind != ExprKind::Assign || assignment.op != Op::None || assigns(branch.exprs[0])) return;
  const auto extreme = ir::extremeChosenBy(branch.exprs[0], assignment.operands[1], assignment.operands[0]);
  if (extreme && extreme->isExact) updates[&assignment.operands[0]] = updates[extreme->earlier] = extreme->op;
}

}  // namespace

void findUpdates(const ir::Function& function, Updates& updates) {
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::StmtKind::Expression) noteAssignment(stmt.exprs[0], updates);
    if (stmt.kind == ir::StmtKind::If) noteBranch(stmt, updates);
  });
}

bool hasEffects(const Expr& root) {
  using enum ExprKind;
  bool found = false;
  ir::forEachExpr(root, [&](const Expr& expr) {
    found |= isAssignment(expr) || expr.kind == Call || expr.kind == IndirectCall ||
             (expr.kind == Unknown && !expr.name.empty()) ||
             (expr.kind == Builtin && expr.builtin != ir::Builtin::Pure);
  });
  return found;
}

}  // namespace mpils::parallelize
