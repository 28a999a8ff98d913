#include "analysis/fields/tracer/outline.h"

#include "analysis/flow/summary.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::fields {

CounterUse useOf(const ir::Expr& counter, const std::vector<ir::Stmt>& body) {
  CounterUse use;
  const auto mentions = [&](std::span<const ir::Expr> exprs) {
    bool found = false;
    for (const ir::Expr& expr : exprs)
      ir::forEachExpr(expr, [&](const ir::Expr& part) { found |= ir::isPlace(part) && ir::isSameExpr(part, counter); });
    return found;
  };
  const auto isPosition = [](const ir::Expr& place) { return !ir::isFloating(ir::innermostElement(place.type)); };
  ir::forEachStmt(body, [&](const ir::Stmt& stmt) {
    use.mayIndex |= stmt.kind == ir::StmtKind::Declare && isPosition(stmt.exprs[0]) && mentions(stmt.exprs);
  });
  ir::forEachExpr(body, [&](const ir::Expr& expr) {
    const bool isElement = expr.kind == ir::ExprKind::Index;
    const bool handsOn = ir::isCall(expr) || expr.kind == ir::ExprKind::MpiCall ||
                         expr.builtin == ir::Builtin::CopyMemory || expr.builtin == ir::Builtin::SetMemory ||
                         (ir::isAssignment(expr) && isPosition(expr.operands[0]));
    if ((!isElement && !handsOn) || !mentions(std::span(expr.operands).subspan(isElement))) return;
    use.mayIndex = true;
    use.indexesTable |= isElement && isPosition(expr) && expr.type->kind != ir::TypeKind::Pointer;
  });
  return use;
}

const Outline& Outlines::of(const std::vector<ir::Stmt>& body) {
  const auto [entry, isNew] = known_.try_emplace(&body);
  Outline& outline = entry->second;
  if (!isNew || body.empty()) return outline;
  ir::forEachExpr(body, [&](const ir::Expr& expr) {
    const bool isArray = expr.kind == ir::ExprKind::Index || expr.type->rank > 0;
    outline.touchesReals |= isArray && ir::isFloating(ir::innermostElement(expr.type));
    if (const mpi::Routine* routine = ir::routineOf(expr)) {
      outline.hasMessages |=
          routine->category == mpi::Category::PointToPoint || routine->operation == mpi::Operation::Start;
      outline.communicates |=
          outline.hasMessages || routine->isCollective || routine->category == mpi::Category::Request;
    } else if (const ir::Function* callee = ir::isCall(expr) ? facts_.calleeOf(expr) : nullptr) {
      const Outline& inner = of(callee->body);
      outline.communicates |= inner.communicates;
      outline.hasMessages |= inner.hasMessages;
      outline.touchesReals |= inner.touchesReals;
      outline.hasLoops |= inner.hasLoops;
    }
  });
  ir::forEachStmt(body, [&](const ir::Stmt& stmt) { outline.hasLoops |= ir::isLoop(stmt); });
  const ir::Stmt& last = body.back();
  if (last.kind == ir::StmtKind::Block) {
    outline.ends = of(last.body).ends;
    outline.jumps = of(last.body).jumps;
    return outline;
  }
  outline.jumps = last.kind >= ir::StmtKind::Break && last.kind <= ir::StmtKind::Goto;
  for (const ir::Stmt& stmt : body) {
    if (stmt.kind != ir::StmtKind::Expression) continue;
    const ir::Expr& action = ir::isAssignment(stmt.exprs[0]) ? stmt.exprs[0].operands[1] : stmt.exprs[0];
    const mpi::Routine* routine = ir::routineOf(action);
    const ir::Function* callee = ir::isCall(action) ? facts_.calleeOf(action) : nullptr;
    outline.ends |= action.builtin == ir::Builtin::Exit || action.builtin == ir::Builtin::Abort ||
                    (callee && !facts_.interfaceOf(*callee)->mayReturn) ||
                    (routine && (routine->operation == mpi::Operation::Abort ||
                                 (routine->operation == mpi::Operation::Finalize && outline.jumps)));
  }
  return outline;
}

}  // namespace mpils::fields
