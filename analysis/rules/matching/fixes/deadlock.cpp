// Three ways out of a cycle of blocking calls: exchange in one call, post everything before waiting, or reorder.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using edit::Cursor;
using edit::Editor;
using mpi::Operation;
using mpi::Role;

/// The distinct statements of the blamed function at which ranks are stuck in a send or receive.
std::vector<Cursor> blockedStatements(const Detection& detection) {
  std::vector<ir::Site> sites{detection.site};
  for (const ranks::Party& party : detection.fault->parties) sites.push_back(party.site);
  std::vector<Cursor> cursors;
  for (const ir::Site& site : sites) {
    const auto cursor = site.function == detection.site.function ? Cursor::of(site) : std::nullopt;
    if (!cursor || edit::soleMpiCall(cursor->stmt()) != site.expr || !isBlockingTransfer(*site.expr)) continue;
    if (std::ranges::none_of(cursors, [&](const Cursor& other) { return &other.stmt() == &cursor->stmt(); }))
      cursors.push_back(*cursor);
  }
  return cursors;
}

/// The next MPI call in the same body, if the blocked call could move down to it.
const ir::Stmt* nextCall(const Context& context, const ir::Function& function, const Cursor& blocked) {
  const ir::Site call{&function, edit::soleMpiCall(blocked.stmt())};
  for (size_t index = blocked.index() + 1; index < blocked.siblings().size(); ++index) {
    const ir::Stmt& stmt = blocked.siblings()[index];
    if (edit::soleMpiCall(stmt)) return &stmt;
    // A trace between the two calls doesn't hold them apart.
    const flow::Effects& effects = context.facts.effectsOf(function, stmt);
    const bool onlyPrints = effects.does == flow::Behaviour{.output = true, .writesFile = effects.does.writesFile} &&
                            !effects.mayLeave && !effects.mayBeEntered &&
                            !context.facts.conflict(effects, context.facts.effectsOf(function, blocked.stmt()));
    if (!onlyPrints && !isIndependent(context.facts, call, stmt)) break;
  }
  return nullptr;
}

bool dependsOn(const Context& context, const ir::Function& function, const ir::Stmt& later, const ir::Expr& earlier) {
  const flow::Effects& effects = context.facts.effectsOf(function, later);
  const ir::Expr* status = ir::argumentOf(earlier, Role::Status);
  return context.facts.conflict(bufferEffects(context.facts, {&function, &earlier}), effects) ||
         (keepsStatus(status) && context.facts.mayRead(effects, {context.facts.targetOf(function, *status)}));
}

/// Merges the blocked call with the opposite one after it, and returns the routine that it used.
const mpi::Routine* merge(const Context& context, Editor& editor, const Cursor& blocked, bool& isSafe) {
  const ir::Function& function = editor.function();
  const ir::Stmt* next = nextCall(context, function, blocked);
  if (!next) return nullptr;
  const ir::Expr &first = *edit::soleMpiCall(blocked.stmt()), &second = *edit::soleMpiCall(*next);
  const bool sendsFirst = ir::routineOf(first)->operation == Operation::Send;
  const ir::Expr &send = sendsFirst ? first : second, &receive = sendsFirst ? second : first;
  if (!isBlockingTransfer(second) || ir::routineOf(send)->operation != Operation::Send ||
      ir::routineOf(receive) != &routineFor(Operation::Recv) ||
      !ir::isSameExpr(*ir::argumentOf(send, Role::Comm), *ir::argumentOf(receive, Role::Comm)))
    return nullptr;
  const ir::BufferArgument out = ir::buffersOf(send).empty() ? ir::BufferArgument() : ir::buffersOf(send).front();
  const ir::BufferArgument in = ir::buffersOf(receive).empty() ? ir::BufferArgument() : ir::buffersOf(receive).front();
  const bool replaces = sendsFirst && out.address && in.address && ir::isSameExpr(*out.address, *in.address) &&
                        ir::isSameExpr(*out.count, *in.count) && ir::isSameExpr(*out.type, *in.type);
  if (!replaces && dependsOn(context, function, *next, first)) {
    // Two parameters may be one array for all that the facts know; the same variable surely is.
    const ir::Expr *outBase = out.address ? baseOf(*out.address) : nullptr,
                   *inBase = in.address ? baseOf(*in.address) : nullptr;
    if (!outBase || !inBase || (!sendsFirst && mentions(*next, *inBase)) || ir::isSameExpr(*out.address, *in.address))
      return nullptr;
    isSafe = false;
  }
  isSafe &= ir::routineOf(send)->sendMode == mpi::SendMode::Standard;
  edit::Arguments arguments = editor.argumentsOf(send);
  arguments.merge(editor.argumentsOf(receive));
  arguments[Role::Buffer] = arguments[Role::SendBuffer];
  arguments[Role::Count] = arguments[Role::SendCount];
  arguments[Role::Datatype] = arguments[Role::SendType];
  const mpi::Routine& routine = routineFor(replaces ? Operation::SendrecvReplace : Operation::Sendrecv);
  editor.replaceCall(second, routine, arguments);
  editor.remove(blocked.stmt());
  return &routine;
}

void offerMerge(const Context& context, const ir::Function& function, const std::vector<Cursor>& blocked,
                std::vector<Fix>& fixes) {
  Editor editor(context.program, function);
  const mpi::Routine* used = nullptr;
  bool isSafe = true;
  for (const Cursor& cursor : blocked) {
    // The second call of a pair is merged with the first.
    const auto precedes = [&](const Cursor& other) { return nextCall(context, function, other) == &cursor.stmt(); };
    if (std::ranges::any_of(blocked, precedes)) continue;
    if (const mpi::Routine* routine = merge(context, editor, cursor, isSafe)) used = routine;
  }
  if (used) offer(fixes, editor, "Merge the send and the receive into " + std::string(used->name), isSafe);
}

void offerPosting(const Context& context, const ir::Function& function, const Cursor& blocked,
                  std::vector<Fix>& fixes) {
  for (const auto& start : {blocked.parent(), std::optional(blocked)}) {
    if (!start) continue;
    const Exchange exchange = exchangeAt(context.facts, function, start->siblings(), start->index());
    if (exchange.calls.size() < 2 || exchange.end - exchange.begin < 2) continue;
    Editor editor(context.program, function);
    editor.insertAfter(exchange.last(), postExchange(context.facts, editor, exchange));
    return offer(fixes, editor, "Post these calls as nonblocking ones, then wait for all", true);
  }
}

/// Where other statements lie between the sends and the receives, the sends alone are posted.
void offerToPostSends(const Context& context, const ir::Function& function, const Cursor& blocked,
                      std::vector<Fix>& fixes) {
  const Exchange exchange = exchangeAt(context.facts, function, blocked.siblings(), blocked.index());
  if (exchange.calls.empty() ||
      std::ranges::any_of(exchange.calls, [](auto& call) { return receivesMessage(*call.expr); }))
    return;
  const ir::Stmt* lastReceive = nullptr;
  for (const ir::Stmt& stmt : std::span(blocked.siblings()).subspan(exchange.end)) {
    const flow::Effects& effects = context.facts.effectsOf(function, stmt);
    const auto disturbs = [&](const Exchange::Call& call) {
      return context.facts.conflict(bufferEffects(context.facts, {&function, call.expr}), effects);
    };
    if (effects.mayLeave || effects.mayBeEntered || effects.does.ends || effects.does.collective ||
        std::ranges::any_of(exchange.calls, disturbs))
      break;
    if (effects.does.pointToPoint) lastReceive = &stmt;
  }
  if (!lastReceive) return;
  Editor editor(context.program, function);
  editor.insertAfter(*lastReceive, postExchange(context.facts, editor, exchange));
  offer(fixes, editor, "Send without blocking, and wait after the receives", false);
}

void offerReorder(const Context& context, const Detection& detection, const Cursor& blocked, std::vector<Fix>& fixes) {
  const ir::Function& function = *detection.site.function;
  const ir::Stmt* next = nextCall(context, function, blocked);
  const ir::Expr& call = *edit::soleMpiCall(blocked.stmt());
  if (!next || dependsOn(context, function, *next, call)) return;
  const ir::Expr& other = *edit::soleMpiCall(*next);
  if (!isBlockingTransfer(other) && ir::routineOf(other)->category != mpi::Category::Collective) return;
  Editor editor(context.program, function);
  editor.moveAfter(blocked.stmt(), *next);
  offer(fixes, editor,
        "Move the " + routineName(call) + " on " +
            lineOf(context, context.program.locate(function, call.span), detection.site) + " after the " +
            routineName(other),
        false);
}

}  // namespace

std::vector<Fix> breakCycle(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!detection.fault || !detection.site) return fixes;
  const std::vector<Cursor> blocked = blockedStatements(detection);
  if (blocked.empty()) return fixes;
  offerMerge(context, *detection.site.function, blocked, fixes);
  offerPosting(context, *detection.site.function, blocked.front(), fixes);
  offerToPostSends(context, *detection.site.function, blocked.front(), fixes);
  // Where all ranks are at one call, a swap changes nothing between them.
  const bool isOneSite = std::ranges::all_of(detection.fault->parties,
                                             [&](const ranks::Party& party) { return party.site == detection.site; });
  if (!isOneSite) offerReorder(context, detection, blocked.front(), fixes);
  return fixes;
}

}  // namespace mpils::rules
