// Brings the ranks that miss a collective to it, by taking it out of its branch or putting it in order.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/rules/collective/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using edit::Cursor;
using edit::Editor;

bool canPass(const Context& context, const ir::Function& function, const ir::Stmt& call, const ir::Stmt& other) {
  const flow::Effects& effects = context.facts.effectsOf(function, other);
  return !effects.mayLeave && !effects.mayBeEntered && !effects.does.communicates && !effects.does.ends &&
         !context.facts.conflict(context.facts.effectsOf(function, call), effects);
}

void offerToLeaveBranch(const Context& context, const ir::Site& call, std::vector<Fix>& fixes) {
  const ir::Function& function = *call.function;
  const auto cursor = Cursor::of(call);
  auto branch = cursor ? cursor->parent() : std::nullopt;
  if (!branch || branch->stmt().kind != ir::StmtKind::If || edit::soleMpiCall(cursor->stmt()) != call.expr) return;
  const auto isElseIf = [](const Cursor& inner) {
    const auto outer = inner.parent();
    return outer && outer->stmt().otherwiseIsBare && &inner.siblings() == &outer->stmt().otherwise;
  };
  while (isElseIf(*branch)) branch = branch->parent();
  const ir::Stmt &stmt = cursor->stmt(), &top = branch->stmt();
  if (!std::ranges::all_of(call.expr->operands, [&](const ir::Expr& argument) {
        return isVisible(context.facts, {&function, &argument}, function, top);
      }))
    return;

  // Statements on both sides of the call may need it, and then it stays, and the other ranks get a copy.
  const edit::Body& arm = cursor->siblings();
  const auto passes = [&](const ir::Stmt& other) { return canPass(context, function, stmt, other); };
  const auto position = arm.begin() + cursor->index();
  const bool isProducedElsewhere =
      std::ranges::any_of(&arm == &top.body ? top.otherwise : top.body, [&](const ir::Stmt& other) {
        const flow::Effects& effects = context.facts.effectsOf(function, other);
        return std::ranges::any_of(ir::buffersOf(*call.expr), [&](const ir::BufferArgument& buffer) {
          return context.facts.mayWrite(effects, {context.facts.targetOf(function, *buffer.address)});
        });
      });
  const std::string name = routineName(*call.expr);
  Editor editor(context.program, function);
  if (std::all_of(position + 1, arm.end(), passes)) {
    editor.moveAfter(stmt, top);
    return offer(fixes, editor, "Move " + name + " after the branch, so that all ranks call it", false);
  }
  if (!isProducedElsewhere && std::all_of(arm.begin(), position, passes)) {
    editor.moveBefore(stmt, top);
    return offer(fixes, editor, "Move " + name + " before the branch, so that all ranks call it", false);
  }
  if (&cursor->parent()->stmt() != &top || top.otherwiseIsBare) return;
  const edit::Body& otherArm = &arm == &top.body ? top.otherwise : top.body;
  if (!otherArm.empty())
    editor.append(otherArm, {edit::copyOf(stmt)});
  else if (!context.facts.conflict(context.facts.effectsOf(function, top),
                                   context.facts.effectsOf(function, top.exprs.front())))
    editor.insertAfter(top, {edit::guarded(editor.negation(top.exprs.front()), {edit::copyOf(stmt)})});
  offer(fixes, editor, "Call " + name + " on the other ranks too", false);
}

void offerSwap(const Context& context, const Detection& detection, const ir::Site& call, const ir::Site& wanted,
               std::vector<Fix>& fixes) {
  const auto cursor = Cursor::of(call);
  if (!cursor || edit::soleMpiCall(cursor->stmt()) != call.expr || cursor->index() + 1 == cursor->siblings().size())
    return;
  const ir::Stmt& next = cursor->siblings()[cursor->index() + 1];
  const ir::Expr* other = edit::soleMpiCall(next);
  if (!other || other->integer != wanted.expr->integer || other == wanted.expr) return;
  Editor editor(context.program, *call.function);
  editor.moveAfter(cursor->stmt(), next);
  offer(fixes, editor,
        "Swap the " + routineName(*call.expr) + " on " + lineOf(context, context.program.locate(call), detection.site) +
            " with the " + routineName(*other),
        false);
}

/// `if (nothing to do) return;` keeps a rank from the collective further down.
void offerToStay(const Context& context, const ir::Site& call, std::vector<Fix>& fixes) {
  const ir::Function& function = *call.function;
  const flow::Guard guard = context.facts.guardOf(call);
  const auto cursor = Cursor::of(call);
  if (!cursor || guard.kind == flow::GuardKind::AllRanks) return;
  for (const ir::Stmt& stmt : std::span(cursor->siblings()).first(cursor->index())) {
    if (stmt.kind != ir::StmtKind::If || !stmt.otherwise.empty() || stmt.body.size() != 1 ||
        context.facts.spreadOf(function, stmt.exprs[0]).kind == flow::SpreadKind::Same ||
        !context.facts.effectsOf(function, stmt.exprs[0]).writes.empty())
      continue;
    const ir::StmtKind exit = stmt.body[0].kind;
    if (exit != ir::StmtKind::Return && exit != ir::StmtKind::Continue) continue;
    Editor editor(context.program, function);
    editor.remove(stmt);
    offer(fixes, editor,
          "Remove the shortcut on " + lineOf(context, context.program.locate(function, stmt.span), call) +
              ", so that all ranks call " + routineName(*call.expr),
          false);
  }
}

}  // namespace

std::vector<Fix> finalizeOnAllRanks(const Context& context, const Detection& /*detection*/) {
  std::vector<Fix> fixes;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const flow::GuardKind guard = context.facts.guardOf(call).kind;
    const bool isOnSome = guard == flow::GuardKind::OneRank || guard == flow::GuardKind::AllButOne;
    if (isOnSome && ir::routineOf(*call.expr)->operation == mpi::Operation::Finalize)
      offerToLeaveBranch(context, call, fixes);
  }
  return fixes;
}

std::vector<Fix> bringRanksToCollective(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site first = detection.fault ? partyAt(detection, 0) : detection.site, second = partyAt(detection, 1);
  if (isMpiCall(first) && isMpiCall(second)) {
    offerSwap(context, detection, first, second, fixes);
    offerSwap(context, detection, second, first, fixes);
  }
  for (const ir::Site& call : {first, second}) {
    if (fixes.empty() && isMpiCall(call) && ir::routineOf(*call.expr)->isCollective)
      offerToLeaveBranch(context, call, fixes);
  }
  if (fixes.empty() && isMpiCall(first)) offerToStay(context, first, fixes);
  return fixes;
}

}  // namespace mpils::rules
