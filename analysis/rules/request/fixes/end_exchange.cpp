// The fix for an exchange of a plan that is ended too late or never.
#include <algorithm>

#include "analysis/flow/facts.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/mpi/plans.h"
#include "analysis/rules/request/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::PlanStep;

const ir::Expr* callOf(const ir::Stmt& stmt, PlanStep step) {
  const ir::Expr* call = edit::soleMpiCall(stmt);
  return call && mpi::planStepOf(*ir::routineOf(*call)) == step ? call : nullptr;
}

/// Ends the exchange before the first statement that uses its values or its plan.
std::vector<Fix> endBeforeUse(const Context& context, const ir::Site& begin) {
  std::vector<Fix> fixes;
  const auto cursor = isMpiCall(begin) ? edit::Cursor::of(begin) : std::nullopt;
  if (!cursor || callOf(cursor->stmt(), PlanStep::Begin) != begin.expr || begin.expr->operands.size() < 2) return fixes;
  const flow::Facts& facts = context.facts;
  const ir::Expr& plan = begin.expr->operands[ir::routineOf(*begin.expr)->positionOf("plan")];
  const flow::Effects values{
      .writes = {{.region = facts.targetOf(*begin.function, *ir::argumentOf(*begin.expr, mpi::Role::Buffer))}}};
  const edit::Body& body = cursor->siblings();
  const auto obstacle = std::find_if(body.begin() + cursor->index() + 1, body.end(), [&](const ir::Stmt& stmt) {
    const flow::Effects& effects = facts.effectsOf(*begin.function, stmt);
    return effects.mayLeave || effects.does.ends || effects.does.collective || stmt.kind == ir::StmtKind::Return ||
           facts.conflict(values, effects);
  });
  const auto late = std::find_if(obstacle, body.end(), [&](const ir::Stmt& stmt) {
    const ir::Expr* call = callOf(stmt, PlanStep::Begin) ? callOf(stmt, PlanStep::Begin) : callOf(stmt, PlanStep::End);
    return call && !call->operands.empty() && ir::isSameExpr(call->operands[0], plan);
  });
  const bool moves = late != body.end() && callOf(*late, PlanStep::End);
  edit::Editor editor(context.program, *begin.function);
  if (moves && late != obstacle) {
    editor.moveBefore(*late, *obstacle);
  } else if (!moves) {
    const edit::Code code{editor.callWith(mpi::planRoutine(PlanStep::End), {editor.text(plan)})};
    obstacle == body.end() || obstacle->isImplicit ? editor.append(body, code) : editor.insertBefore(*obstacle, code);
  }
  offer(fixes, editor, moves ? "Move mpils_exchange_end before this use" : "Insert mpils_exchange_end", false);
  return fixes;
}

}  // namespace

std::vector<Fix> endOwnExchange(const Context& context, const Detection& detection) {
  return endBeforeUse(context, detection.site);
}

std::vector<Fix> endOtherExchange(const Context& context, const Detection& detection) {
  return endBeforeUse(context, partyAt(detection, 1));
}

}  // namespace mpils::rules
