#include "analysis/flow/calls.h"

#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using mpi::Role;

ArgumentUse argumentUseOf(const Facts& facts, ir::Site site) {
  const Cfg& cfg = facts.cfg(*site.function);
  for (const ir::Expr* inner = site.expr; const ir::Expr* outer = cfg.parentOf(*inner); inner = outer) {
    const mpi::Routine* routine = ir::routineOf(*outer);
    if (!routine) continue;
    const size_t index = inner - outer->operands.data();
    return {{site.function, outer}, index < routine->parameters.size() ? &routine->parameters[index] : nullptr};
  }
  return {};
}

Identity identityOf(const Facts& facts, const ir::Site& call, Role role) {
  const ir::Expr* argument = ir::argumentOf(*call.expr, role);
  return argument ? facts.spreadOf(*call.function, *argument).value : Identity{};
}

bool haveSameComm(const Facts& facts, ir::Site left, ir::Site right) {
  const Identity comm = identityOf(facts, left, Role::Comm);
  if (comm.isKnown()) return comm == identityOf(facts, right, Role::Comm);
  const ir::Expr* one = ir::argumentOf(*left.expr, Role::Comm);
  const ir::Expr* other = ir::argumentOf(*right.expr, Role::Comm);
  if (!one || !other || left.function != right.function || !isSameExpr(*one, *other) || !ir::isPlace(*one))
    return false;
  const Region* region = facts.regionOf(*left.function, *one);
  const Cfg& cfg = facts.cfg(*left.function);
  return one->kind != ir::ExprKind::Index && std::ranges::none_of(cfg.order(), [&](NodeId id) {
           return facts.mayWrite(facts.effectsOf(*left.function, id), {.region = region});
         });
}

const ir::Expr* resultBufferOf(const ir::Expr& call) {
  const ir::Expr* buffer = ir::argumentOf(call, Role::RecvBuffer);
  return buffer ? buffer : ir::argumentOf(call, Role::Buffer);
}

bool isOnAllRanks(const Facts& facts, ir::Site site) { return facts.guardOf(site).kind == GuardKind::AllRanks; }

std::string describeRank(const Identity& rank) {
  return rank.number() ? "rank " + std::to_string(rank.value) : "the root";
}

}  // namespace mpils::flow
