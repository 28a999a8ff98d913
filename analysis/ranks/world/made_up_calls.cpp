// The MPI calls of a function that is run by itself: their made-up arguments, and which of their faults are believed.
#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/errors.h"
#include "analysis/ranks/world/world.h"

namespace mpils::ranks {

using mpi::Role;

Value World::madeUpPeer(const Call& call, Role role) {
  outcome_.hasMadeUpPeers = true;
  const Value other = Value::integer(1 - call.rank, taint::computed | taint::ranked);
  const ir::Expr& written = ir::withoutCasts(*call.siteOf(role).expr);
  const bool isInTable = written.kind == ir::ExprKind::Index && written.operands.back().kind != ir::ExprKind::Integer;
  const bool isMutual =
      isInTable && std::ranges::all_of(call.site.function->contents.mpiCalls, [&](const ir::Expr* each) {
        const ir::Expr* peer = ir::argumentOf(*each, role == Role::Source ? Role::Destination : Role::Source);
        return !peer || ir::isSameExpr(*peer, written);
      });
  if (scenario_.start.neighbours == Neighbours::Ring || isMutual) return other;
  std::vector<int64_t>& peers = rank(call.rank).madeUpPeers;
  const auto position = std::ranges::find(peers, call.argument(role).bits) - peers.begin();
  if (position == std::ssize(peers)) peers.push_back(call.argument(role).bits);
  return position % 2 == call.rank ? specialValue(mpi::Meaning::ProcNull) : other;
}

void World::makeUpArguments(Call& call) {
  const auto argument = [&](Role role) {
    return call.routine.has(role) ? &call.arguments[*call.routine.indexOf(role)] : nullptr;
  };
  if (Value* comm = argument(Role::Comm);
      comm && comm->isOpaque() && !call.routine.parameters[*call.routine.indexOf(Role::Comm)].isAddress())
    *comm = specialValue(mpi::Meaning::CommWorld);
  // A number may have been counted up along guessed ways that exclude each other.
  for (size_t index = 0; call.pastGuesses > 0 && index < call.site.expr->operands.size(); ++index) {
    const ir::Expr& written = call.site.expr->operands[index];
    if (!ir::literalOf(written) && !ir::constantOf(written) && call.arguments[index].isInteger())
      call.arguments[index].taints |= taint::assumed;
  }
  if (call.routine.category != mpi::Category::PointToPoint) return;
  for (const Role role : {Role::Destination, Role::Source}) {
    Value* peer = argument(role);
    if (!peer) continue;
    if (peer->isOpaque()) *peer = madeUpPeer(call, role);
    const bool isOtherRank = peer->is(1 - call.rank) || means(*peer, mpi::Meaning::ProcNull);
    // It may be a master's or a worker's half, or be meant for more ranks.
    if (!isOtherRank || rank(call.rank).process.pastGuesses() > 0)
      doubt(call.site, "the counterpart of {} may be elsewhere", false);
  }
  for (const Role role : {Role::SendCount, Role::RecvCount}) {
    // A pending buffer has a first element, whatever its length.
    Value* count = call.routine.form == mpi::Form::Nonblocking ? argument(role) : nullptr;
    if (count && count->isOpaque()) *count = Value::integer(1, taint::guessed);
  }
}

void World::recordMadeUp(RuleId rule, Complaint complaint) {
  const bool isHandled = complaint.isRefused && (!inspected_ || handlesFailure(*this, *inspected_));
  if (complaint.isRefused) inspected_ = nullptr;
  // Guesses are independent, while the program's flags may not be. So none may lie between a cause and its fault.
  const uint32_t guesses = rank(complaint.parties.front().rank).process.pastGuessesAndPasses();
  const auto isRecent = [&](const Party& party) { return party.pastGuesses.value_or(guesses) == guesses; };
  const bool isSure = !isDoubtLasting_ &&
                      (complaint.parties.size() > 1 ? std::ranges::all_of(complaint.parties, isRecent) : guesses == 0);
  const auto isSamePlace = [&](const Fault& other) {
    return other.parties.front().site == complaint.parties.front().site;
  };
  if (!isHandled && (isSure || bases_.at(rule) == Basis::Call) && std::ranges::none_of(outcome_.faults, isSamePlace))
    outcome_.faults.push_back(phrase(rule, std::move(complaint)));
}

}  // namespace mpils::ranks
