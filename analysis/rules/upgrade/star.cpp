#include "analysis/rules/upgrade/star.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/upgrade/advice.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Whether in every finished run the calls talk only to each other, and one rank equally often to each of the rest.
bool holdsInRuns(const ranks::Report& runs, const Star& star) {
  const ir::Site &send = star.send(), &receive = star.receive();
  std::map<int, std::vector<const ranks::Transfer*>> byRankCount;
  for (const ranks::Transfer& transfer : runs.transfers) {
    if ((transfer.send == send) != (transfer.receive == receive)) return false;
    if (transfer.send == send) byRankCount[transfer.rankCount].push_back(&transfer);
  }
  const auto rootOf = [&](const ranks::Transfer* transfer) { return star.gathers ? transfer->to : transfer->from; };
  const auto isStar = [&](int size) {
    const auto& transfers = byRankCount[size];
    return std::ssize(transfers) == size - 1 && std::ranges::all_of(transfers, [&](const ranks::Transfer* each) {
             return each->from != each->to && rootOf(each) == rootOf(transfers[0]) &&
                    each->times == transfers[0]->times;
           });
  };
  return std::ranges::all_of(runs.finishedRankCounts, isStar) &&
         std::ranges::any_of(runs.finishedRankCounts, [](int size) { return size > 2; });
}

bool isPlainTransfer(const flow::Facts& facts, const ir::Site& call, mpi::Operation operation) {
  const ir::Stmt* stmt = facts.cfg(*call.function).stmtOf(*call.expr);
  return ir::routineOf(*call.expr) == &routineFor(operation) && stmt && edit::soleMpiCall(*stmt) == call.expr &&
         ir::buffersOf(*call.expr).size() == 1 && baseOf(*ir::buffersOf(*call.expr).front().address) &&
         !call.function->hasErrors;
}

bool areAlike(const flow::Facts& facts, const ir::Site& send, const ir::Site& receive) {
  const ir::Function& function = *send.function;
  const ir::Expr* status = ir::argumentOf(*receive.expr, Role::Status);
  return ir::isSameExpr(*ir::buffersOf(*send.expr).front().type, *ir::buffersOf(*receive.expr).front().type) &&
         ir::isSameExpr(*ir::argumentOf(*send.expr, Role::Comm), *ir::argumentOf(*receive.expr, Role::Comm)) &&
         !(keepsStatus(status) &&
           isReadAfter(facts, function, *facts.cfg(function).stmtOf(*receive.expr), facts.targetOf(function, *status)));
}

/// Fills in the loop and the root. False if the calls don't stand as a star's do.
bool findFrame(const flow::Facts& facts, Star& star) {
  const ir::Function& function = *star.hub.function;
  const flow::Cfg& cfg = facts.cfg(function);
  const ir::Stmt &hub = *cfg.stmtOf(*star.hub.expr), &leaf = *cfg.stmtOf(*star.leaf.expr);
  const std::vector<ir::CountedLoop> loops = countedLoopsAround(cfg, hub);
  const ir::Expr& peer = *ir::argumentOf(*star.hub.expr, star.gathers ? Role::Source : Role::Destination);
  if (loops.empty() || cfg.parentOf(hub) != loops[0].loop || !ir::isSameExpr(peer, *loops[0].variable)) return false;
  star.loop = loops[0];
  star.root = ir::argumentOf(*star.leaf.expr, star.gathers ? Role::Destination : Role::Source);
  const ir::Stmt* branch = cfg.parentOf(leaf);
  return branch && branch->kind == ir::StmtKind::If && branch == cfg.parentOf(*star.loop.written) &&
         &cfg.siblingsOf(leaf) != &cfg.siblingsOf(*star.loop.written) &&
         facts.guardOf(function, *branch).kind == flow::GuardKind::AllRanks &&
         !facts.effectsOf(function, *branch).mayLeave && !ir::constantOf(*star.root) &&
         facts.spreadOf(function, *star.root).kind == flow::SpreadKind::Same &&
         isVisible(facts, {&function, star.root}, function, *star.loop.written);
}

}  // namespace

std::vector<Star> findStars(const Context& context) {
  std::vector<Star> stars;
  std::set<const ir::Expr*> seen;
  for (const ranks::Transfer& transfer : context.runs.transfers) {
    const ir::Site &send = transfer.send, &receive = transfer.receive;
    if (!seen.insert(send.expr).second || send.function != receive.function ||
        !isPlainTransfer(context.facts, send, mpi::Operation::Send) ||
        !isPlainTransfer(context.facts, receive, mpi::Operation::Recv))
      continue;
    for (Star star : {Star{receive, send, true}, Star{send, receive, false}}) {
      if (findFrame(context.facts, star) && areAlike(context.facts, send, receive) && holdsInRuns(context.runs, star))
        stars.push_back(star);
    }
  }
  std::ranges::sort(stars, {}, [&](const Star& star) { return context.program.locate(star.hub); });
  return stars;
}

}  // namespace mpils::rules
