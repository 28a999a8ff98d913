#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/redundant/ordering.h"

namespace mpils::rules {
namespace {

using ir::Site;
using mpi::Operation;
using mpi::Role;

/// In statements, which leaves room for a barrier.
constexpr ptrdiff_t clockDistance = 2;

bool isReadOnlyBy(const flow::Facts& facts, Site read, const flow::Identity& root, const flow::Identity& comm) {
  if (!root.isKnown() || !comm.isKnown()) return false;
  const flow::Guard guard = facts.guardOf(read);
  if (guard.kind == flow::GuardKind::OneRank) return guard.rank == root && guard.comm == comm;
  const flow::ArgumentUse use = flow::argumentUseOf(facts, read);
  if (!use.parameter || use.parameter != &ir::routineOf(*use.call.expr)->parameters[0]) return false;
  const bool isRoots = use.parameter->significance == mpi::Significance::RootOnly ||
                       ir::routineOf(*use.call.expr)->operation == Operation::Bcast;
  return isRoots && read.expr == use.call.expr->operands.data() &&
         flow::identityOf(facts, use.call, Role::Root) == root && flow::identityOf(facts, use.call, Role::Comm) == comm;
}

/// A benchmark makes the call for its own sake.
bool isTimed(const flow::Facts& facts, Site site) {
  const flow::Cfg& cfg = facts.cfg(*site.function);
  const ir::Stmt* stmt = cfg.stmtOf(*site.expr);
  if (const ir::Stmt* loop = cfg.loopAround(*stmt); loop && loop->body.size() == 1) return true;
  const std::vector<ir::Stmt>& siblings = cfg.siblingsOf(*stmt);
  const auto readsClock = [&](const ir::Stmt& each) { return facts.effectsOf(*site.function, each).does.readsClock; };
  const ptrdiff_t before = std::min(stmt - siblings.data(), clockDistance);
  const ptrdiff_t after = std::min(&siblings.back() - stmt, clockDistance);
  return std::any_of(stmt - before, stmt, readsClock) && std::any_of(stmt + 1, stmt + 1 + after, readsClock);
}

void check(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  std::optional<Ordering> ordering;
  for (const Site& site : facts.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*site.expr);
    if (routine.category != mpi::Category::Collective || routine.form != mpi::Form::Blocking) continue;
    const ir::Expr* buffer = flow::resultBufferOf(*site.expr);
    const flow::Region* region =
        buffer && flow::isOnAllRanks(facts, site) ? facts.targetOf(*site.function, *buffer) : nullptr;
    if (!region || region->kind == flow::RegionKind::Nothing) continue;
    // That is for redundant-communication to report.
    const flow::Spread before = facts.spreadBefore(*site.function, *buffer);
    if (routine.operation == Operation::Bcast && before.kind == flow::SpreadKind::Same && !before.isPresumed) continue;
    const flow::Effects& effects = facts.effectsOf(*site.function, *site.expr);
    const auto write = std::ranges::find(effects.writes, buffer, &flow::Access::expr);
    if (write == effects.writes.end()) continue;

    const flow::Trace reads =
        facts.readsAfter(*site.function, facts.cfg(*site.function).nodeOf(*site.expr), write->region);
    const flow::Identity root = flow::identityOf(facts, site, Role::Root);
    const flow::Identity comm = flow::identityOf(facts, site, Role::Comm);
    const bool isUseless = std::ranges::all_of(reads.sites, [&](Site read) {
      return routine.operation == Operation::Bcast && isReadOnlyBy(facts, read, root, comm);
    });
    if (!reads.isComplete || !isUseless || isTimed(facts, site)) continue;
    if (!ordering) ordering.emplace(context);
    if (ordering->mayOrderResults(site)) continue;
    const std::string name = "'" + flow::describe(region) + "'";
    found.push_back(
        {{.severity = Severity::Hint,
          .message = reads.sites.empty() ? "Nothing reads " + name + " after this " + std::string(routine.name)
                                         : "Only " + flow::describeRank(root) + ", which already has it, reads " +
                                               name + " after this broadcast"},
         site});
  }
}

// A root's result often is meant to be printed.
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  return removeCall(context, detection.site, false);
}

const Registration rule{Rule{
    .id = RuleId::UnusedResult,
    .family = Family::Redundant,
    .what = "A collective whose result nobody reads, or a broadcast whose value only its root reads.",
    .why = "It costs a collective for nothing, or the code goes on with the wrong variable.",
    .example = "MPI_Bcast(title, 80, MPI_CHAR, 0, comm);\nif (rank == 0) puts(title);",
    .remedy = "Use the result or remove the call. The fix is not marked safe, as the result may be meant to be used.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
