#include "analysis/rules/upgrade/broadcast_loop.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/upgrade/advice.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Whether every pass sends the same data, and the receives expect just as much.
bool sendsSameToAll(const flow::Facts& facts, const Star& star) {
  const ir::Function& function = *star.hub.function;
  const ir::BufferArgument out = ir::buffersOf(*star.hub.expr).front(), in = ir::buffersOf(*star.leaf.expr).front();
  const flow::Effects changes{.writes = facts.effectsOf(function, *star.loop.written).writes};
  const auto isSteady = [&](const ir::Expr* argument) {
    return !facts.conflict(changes, facts.effectsOf(function, *argument)) &&
           isVisible(facts, {&function, argument}, function, *star.loop.written);
  };
  return !star.gathers && ir::isSameExpr(*out.count, *in.count) &&
         facts.spreadOf(function, *in.count).kind == flow::SpreadKind::Same && isSteady(out.address) &&
         isSteady(out.count) &&
         !facts.mayWrite(facts.effectsOf(function, *star.loop.written), {facts.targetOf(function, *out.address)});
}

edit::Arguments argumentsFor(edit::Editor& editor, const Star& star, const ir::Expr& call) {
  const ir::BufferArgument buffer = ir::buffersOf(call).front();
  return {{Role::Buffer, editor.text(*buffer.address)},
          {Role::Count, editor.text(*buffer.count)},
          {Role::Datatype, editor.text(*buffer.type)},
          {Role::Root, editor.text(*star.root)},
          {Role::Comm, editor.text(*ir::argumentOf(call, Role::Comm))}};
}

}  // namespace

std::optional<Replaceable> asBroadcasts(const Context& context, std::span<const Star> stars) {
  const flow::Facts& facts = context.facts;
  const ir::Function& function = *stars.front().hub.function;
  const ir::CountedLoop& loop = stars.front().loop;
  const auto starAt = [&](const ir::Stmt* stmt) {
    const auto found =
        std::ranges::find(stars, edit::soleMpiCall(*stmt), [](const Star& each) { return each.hub.expr; });
    return found != stars.end() && sendsSameToAll(facts, *found) ? &*found : nullptr;
  };
  // The ranks must meet the calls in the order that they did, so only those at the ends can leave the loop.
  const std::vector<const ir::Stmt*> body = activeStatements(loop.loop->body);
  const auto firstKept = std::ranges::find_if_not(body, starAt);
  const auto endOfKept = std::find_if_not(body.rbegin(), std::make_reverse_iterator(firstKept), starAt).base();
  const bool staysEmpty = firstKept == body.end();
  if ((firstKept == body.begin() && endOfKept == body.end()) ||
      (staysEmpty && isReadAfter(facts, function, *loop.written, facts.regionOf(function, *loop.variable))))
    return std::nullopt;

  edit::Editor editor(context.program, function);
  Replaceable replaceable{.collective = &routineFor(mpi::Operation::Bcast)};
  edit::Code before, after;
  for (auto stmt = body.begin(); stmt != body.end(); ++stmt) {
    if (stmt >= firstKept && stmt < endOfKept) continue;
    const Star& star = *starAt(*stmt);
    if (!replaceable.send) replaceable.send = star.hub;
    replaceable.calls.insert(replaceable.calls.end(), {star.hub.expr, star.leaf.expr});
    editor.replaceCall(*star.leaf.expr, *replaceable.collective, argumentsFor(editor, star, *star.leaf.expr));
    (stmt < firstKept ? before : after)
        .push_back(editor.call(*replaceable.collective, argumentsFor(editor, star, *star.hub.expr)));
    if (!staysEmpty) editor.remove(**stmt);
  }
  if (staysEmpty) editor.replace(*loop.written, before);
  if (!staysEmpty && !before.empty()) editor.insertBefore(*loop.written, before);
  if (!after.empty()) editor.insertAfter(*loop.written, after);
  offer(replaceable.fixes, editor, "Replace with MPI_Bcast", false);
  return replaceable.fixes.empty() ? std::nullopt : std::optional(std::move(replaceable));
}

}  // namespace mpils::rules
