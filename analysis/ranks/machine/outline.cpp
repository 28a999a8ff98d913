#include "analysis/ranks/machine/outline.h"

#include <algorithm>

#include "analysis/ir/accumulation.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/exceptions.h"
#include "analysis/ir/walk.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;

/// A variable or a field, and no element.
bool isVariable(const Expr& place) {
  const Expr& bare = ir::withoutCasts(place);
  if (bare.kind == ExprKind::Local || bare.kind == ExprKind::Global) return true;
  return (bare.kind == ExprKind::Member || bare.kind == ExprKind::Deref) && isVariable(bare.operands[0]);
}

bool addsToItself(const Expr& expr) {
  const auto accumulation = ir::accumulationOf(expr);
  return accumulation && accumulation->op == ir::Op::Add && isVariable(expr.operands[0]);
}

bool countsIntegers(const Expr& root) {
  bool counts = false;
  ir::forEachExpr(root, [&](const Expr& expr) {
    counts |= addsToItself(expr) && !ir::isFloating(ir::innermostElement(expr.operands[0].type));
  });
  return counts;
}

std::optional<ir::CountedLoop> steadyCounterOf(const SlicedProgram& program, const Stmt& loop) {
  const auto counter = loop.kind == StmtKind::While ? ir::counterOf(loop) : std::nullopt;
  if (!counter || !counter->stride || !ir::isInteger(counter->variable->type) || !isVariable(*counter->variable))
    return std::nullopt;
  bool isSteady = !ir::assignsTo(loop.body, *counter->variable) &&
                  !(isVariable(*counter->limit) && ir::assignsTo(loop.body, *counter->limit));
  ir::forEachExpr(*counter->limit, [&](const Expr& expr) {
    const bool isGetter = expr.kind == ExprKind::Call && program.isGetter(expr);
    isSteady &= !ir::isAssignment(expr) && (isGetter || !ir::isCall(expr)) && expr.kind != ExprKind::MpiCall;
  });
  return isSteady ? counter : std::nullopt;
}

std::vector<const Expr*> findAccumulators(const Stmt& loop, const std::optional<ir::CountedLoop>& counter) {
  std::vector<const Expr*> found;
  ir::forEachExpr(loop, [&](const Expr& expr) {
    if (!ir::isAssignment(expr) || expr.operands.size() < 2 || !addsToItself(expr)) return;
    const Expr& target = expr.operands[0];
    const bool isScalar = ir::isInteger(target.type) || target.type->kind == ir::TypeKind::Real;
    if (isScalar && !(counter && &target == counter->variable)) found.push_back(&target);
  });
  return found;
}

}  // namespace

Arm Outline::outlineArm(const std::vector<Stmt>& body, const ir::Function& function, StmtOutline& outer) {
  Arm arm;
  for (const Stmt& stmt : body) {
    // Nobody asks about such a statement by itself, and there are many.
    if (stmt.kind == StmtKind::Expression) {
      arm.traits.add(program_.traitsOf(stmt.exprs[0]));
      outer.countsIntegers |= countsIntegers(stmt.exprs[0]);
      continue;
    }
    const StmtOutline& child = of(stmt, function);
    arm.traits.add(child.whole);
    arm.traits.loopsLong |= isLongLoop(body, stmt);
    outer.countsIntegers |= child.countsIntegers;
    outer.labels.insert(outer.labels.end(), child.labels.begin(), child.labels.end());
    // A `throw` under an unknown test is an error path, as an exit is.
    arm.endsProgram |= (function.isMain && stmt.kind == StmtKind::Return) || ir::isCaughtThrow(stmt);
    if (stmt.kind != StmtKind::Goto) continue;
    ir::forEachStmt(function.body, [&](const Stmt& target) {
      arm.jumpsBack |=
          target.kind == StmtKind::Label && target.label == stmt.label && target.span.begin <= stmt.span.begin;
    });
  }
  arm.endsProgram |= program_.endsProgram(body);
  return arm;
}

const StmtOutline& Outline::of(const Stmt& stmt, const ir::Function& function) {
  if (const auto known = statements_.find(&stmt); known != statements_.end()) return known->second;
  StmtOutline outline;
  outline.body = outlineArm(stmt.body, function, outline);
  outline.otherwise = outlineArm(stmt.otherwise, function, outline);
  Traits& whole = outline.whole;
  whole.add(outline.body.traits);
  whole.add(outline.otherwise.traits);
  for (const Expr& expr : stmt.exprs) whole.add(program_.traitsOf(expr));
  if (ir::isLoop(stmt)) {
    whole.breaks = whole.continues = false;
    outline.counter = steadyCounterOf(program_, stmt);
    outline.countsIntegers |= !outline.counter && stmt.kind != StmtKind::Do;
    if (whole.communicates) outline.accumulators = findAccumulators(stmt, outline.counter);
  }
  if (stmt.kind == StmtKind::Switch) whole.breaks = false;
  if (stmt.kind == StmtKind::Label) outline.labels.push_back(stmt.label);
  whole.breaks |= stmt.kind == StmtKind::Break;
  whole.continues |= stmt.kind == StmtKind::Continue;
  whole.returns |= stmt.kind == StmtKind::Return;
  if (whole.jumps || stmt.kind == StmtKind::Goto) {
    whole.jumps = false;
    ir::forEachStmt(stmt, [&](const Stmt& each) {
      whole.jumps |=
          each.kind == StmtKind::Goto && std::ranges::find(outline.labels, each.label) == outline.labels.end();
    });
  }
  return statements_.emplace(&stmt, std::move(outline)).first->second;
}

}  // namespace mpils::ranks
