#include "analysis/rules/matching/fixes/wrong_partner.h"

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"

namespace mpils::rules {
namespace {

using edit::Editor;
using mpi::Operation;
using mpi::Role;

/// Beginners receive a broadcast with MPI_Recv, and feed a gather with MPI_Send.
void offerToJoinCollective(const Context& context, const Detection& detection, std::vector<Fix>& fixes) {
  const ir::Site lone = detection.site, other = partyAt(detection, 1);
  if (!isMpiCall(other) || other.function != lone.function || !isBlockingTransfer(*lone.expr)) return;
  const mpi::Routine& collective = *ir::routineOf(*other.expr);
  const Operation operation = collective.operation;
  const bool spreads = operation == Operation::Bcast || operation == Operation::Scatter;
  const bool collects = operation == Operation::Gather || operation == Operation::Reduce;
  const bool receives = receivesMessage(*lone.expr);
  const flow::GuardKind guard = context.facts.guardOf(other).kind;
  if (collective.form != mpi::Form::Blocking || sendsMessage(*lone.expr) == receives ||
      !(receives ? spreads : collects) || guard != flow::GuardKind::OneRank)
    return;
  Editor editor(context.program, *lone.function);
  edit::Arguments arguments = editor.argumentsOf(*other.expr);
  const auto buffers = ir::buffersOf(*lone.expr);
  if (buffers.size() != 1) return;
  const std::string buffer = editor.text(*buffers[0].address), count = editor.text(*buffers[0].count),
                    type = editor.text(*buffers[0].type);
  const std::string unused = editor.isFortran() ? editor.constant("MPI_BOTTOM") : "NULL";
  arguments[Role::Buffer] = buffer;
  arguments[Role::SendBuffer] = receives ? unused : buffer;
  arguments[Role::RecvBuffer] = receives ? buffer : unused;
  for (const Role role : {Role::Count, Role::SendCount, Role::RecvCount}) arguments[role] = count;
  for (const Role role : {Role::Datatype, Role::SendType, Role::RecvType}) arguments[role] = type;
  editor.replaceCall(*lone.expr, collective, arguments);
  offer(fixes, editor, "Join the " + std::string(collective.name) + " instead", false);
}

/// The loop around the call whose variable is its peer.
std::optional<ir::CountedLoop> loopOverPeers(const Context& context, const ir::Site& call) {
  const flow::Cfg& cfg = context.facts.cfg(*call.function);
  const ir::Expr* peer = ir::argumentOf(*call.expr, sendsMessage(*call.expr) ? Role::Destination : Role::Source);
  const ir::Stmt* stmt = cfg.stmtOf(*call.expr);
  if (!peer || !stmt) return std::nullopt;
  for (const ir::CountedLoop& loop : countedLoopsAround(cfg, *stmt)) {
    if (ir::isSameExpr(*peer, *loop.variable)) return loop;
  }
  return std::nullopt;
}

void offerToSkipOwnRank(const Context& context, const Detection& detection, std::vector<Fix>& fixes) {
  const ranks::Party& party = detection.fault->parties.front();
  const std::optional<ir::CountedLoop> loop = loopOverPeers(context, detection.site);
  if (!loop || party.peer != party.rank) return;
  const ir::Function& function = *detection.site.function;
  if (literalOf(*loop->first) == party.rank &&
      context.facts.guardOf(function, *loop->written).kind == flow::GuardKind::OneRank) {
    Editor editor(context.program, function);
    const std::string next = std::to_string(party.rank + 1);
    editor.replaceExpr(*loop->first, next);
    offer(fixes, editor, "Start the loop at rank " + next, false);
  }
  const ir::Stmt& stmt = *context.facts.cfg(function).stmtOf(*detection.site.expr);
  Editor editor(context.program, function);
  RankTable table(context.facts, {4, 5});
  const auto rank = table.rankAt(editor, stmt, table.runners(function, stmt));
  if (!rank || edit::soleMpiCall(stmt) != detection.site.expr) return;
  const std::string isOther =
      editor.compare(nameOf(context.program, function, *loop->variable), ir::Op::NotEqual, *rank);
  editor.replace(stmt, {edit::guarded(isOther, {edit::copyOf(stmt)})});
  offer(fixes, editor, "Leave out the rank's message to itself", false);
}

}  // namespace

std::vector<Fix> mendLoneCall(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!detection.fault || !isMpiCall(detection.site)) return fixes;
  offerToJoinCollective(context, detection, fixes);
  offerToSkipOwnRank(context, detection, fixes);
  return fixes;
}

std::vector<Fix> endAtLastRank(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const std::optional<ir::CountedLoop> loop =
      isMpiCall(detection.site) ? loopOverPeers(context, detection.site) : std::nullopt;
  if (!loop || !loop->includesLimit() ||
      context.facts.spreadOf(*detection.site.function, ir::withoutCasts(*loop->limit)).meaning != flow::Meaning::Size)
    return fixes;
  Editor editor(context.program, *detection.site.function);
  if (editor.isFortran()) {
    editor.replaceExpr(*loop->limit, editor.shifted(*loop->limit, -1));
  } else {
    editor.replaceExpr(loop->loop->exprs.front(),
                       editor.compare(nameOf(context.program, editor.function(), *loop->variable), ir::Op::Less,
                                      editor.text(*loop->limit)));
  }
  offer(fixes, editor, "End the loop at the last rank", false);
  return fixes;
}

}  // namespace mpils::rules
