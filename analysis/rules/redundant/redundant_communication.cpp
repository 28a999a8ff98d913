#include "analysis/flow/calls.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/redundant/ordering.h"
#include "analysis/rules/support/offer.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Site;
using mpi::Operation;
using mpi::Role;

/// Whether the last thing to write the buffer was a call that gave all ranks the very same elements.
bool repeatsCall(const flow::Facts& facts, Site site, const Expr& buffer, Site earlier) {
  const Expr* filled = earlier.function == site.function ? flow::resultBufferOf(*earlier.expr) : nullptr;
  if (!filled || earlier == site || !ir::isSameExpr(*filled, buffer) || !flow::haveSameComm(facts, site, earlier))
    return false;
  for (const Role role : {Role::Count, Role::Datatype}) {
    const Expr* now = ir::argumentOf(*site.expr, role);
    const Expr* before = ir::argumentOf(*earlier.expr, role);
    if (!now || !before || !ir::isSameExpr(*now, *before)) return false;
  }
  const flow::Cfg& cfg = facts.cfg(*site.function);
  const ir::Stmt* first = cfg.stmtOf(*earlier.expr);
  const ir::Stmt* last = cfg.stmtOf(*site.expr);
  if (&cfg.siblingsOf(*first) != &cfg.siblingsOf(*last) || first > last) return false;
  const flow::Effects& call = facts.effectsOf(*site.function, *site.expr);
  for (const ir::Stmt* between = first + 1; between < last; ++between) {
    const flow::Effects& effects = facts.effectsOf(*site.function, *between);
    for (const flow::Access& read : call.reads) {
      if (effects.mayBeEntered || facts.mayWrite(effects, read)) return false;
    }
  }
  return true;
}

/// The buffer whose value the call only hands round, or null.
const Expr* sharedInput(const flow::Facts& facts, const Site& site) {
  const Expr& call = *site.expr;
  const mpi::Routine& routine = *ir::routineOf(call);
  if (routine.form != mpi::Form::Blocking) return nullptr;
  if (routine.operation == Operation::Bcast) return ir::argumentOf(call, Role::Buffer);
  const Expr* op = routine.operation == Operation::Allreduce ? ir::argumentOf(call, Role::Op) : nullptr;
  const mpi::Reduction reduction = op && ir::constantOf(*op) ? ir::constantOf(*op)->reduction : mpi::Reduction::None;
  const Expr* input = ir::argumentOf(call, Role::SendBuffer);
  if (!input || (reduction != mpi::Reduction::Max && reduction != mpi::Reduction::Min)) return nullptr;
  if (ir::constantOf(*input)) input = ir::argumentOf(call, Role::RecvBuffer);
  // Reducing a value that each rank worked out for itself is how programs check that they agree.
  return input && facts.spreadBefore(*site.function, *input).since ? input : nullptr;
}

std::string reasonFor(const Context& context, Site site, const flow::Spread& spread) {
  const mpi::Routine* source = spread.since ? ir::routineOf(*spread.since.expr) : nullptr;
  if (source) {
    return "it has been the same everywhere since the " + std::string(source->name) + " on " +
           ir::describeLine(context.program, context.program.locate(spread.since), context.program.locate(site).path);
  }
  return "each works it out in the same way";
}

void check(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  std::optional<Ordering> ordering;
  for (const Site& site : facts.mpiCalls()) {
    const Expr* buffer = sharedInput(facts, site);
    const flow::Spread spread = buffer ? facts.spreadBefore(*site.function, *buffer) : flow::Spread{};
    if (spread.kind != flow::SpreadKind::Same || spread.since == site || !flow::isOnAllRanks(facts, site)) continue;
    const flow::Region* region = facts.targetOf(*site.function, *buffer);
    const Expr* type = ir::argumentOf(*site.expr, Role::Datatype);
    if (!region || region->kind == flow::RegionKind::Nothing || !type || !ir::constantOf(*type)) continue;
    if (ir::innermostElement(region->type)->kind == ir::TypeKind::Pointer) continue;
    // MPI doesn't promise every rank the same command line or environment.
    const bool isProven = !spread.isPresumed && !spread.fromArguments &&
                          (spread.comm.isWorld() || spread.comm == flow::identityOf(facts, site, Role::Comm));
    const bool isRepeat =
        spread.since && ir::routineOf(*spread.since.expr) && repeatsCall(facts, site, *buffer, spread.since);
    if (!isProven && !isRepeat) continue;
    if (!ordering) ordering.emplace(context);
    if (ordering->mayOrderResults(site)) continue;
    Finding finding{
        .severity = Severity::Hint,
        .message = "Every rank already has '" + flow::describe(region) + "': " + reasonFor(context, site, spread)};
    if (spread.since)
      finding.related.push_back({context.program.locate(spread.since), "the same everywhere from here on"});
    found.push_back({std::move(finding), site});
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const Site site = detection.site;
  const Expr& input = *sharedInput(context.facts, site);
  const Expr& output = *flow::resultBufferOf(*site.expr);
  if (&input == &output) return removeCall(context, site, true);

  std::vector<Fix> fixes;
  const ir::Stmt* stmt = statementOf(context, site);
  const Expr& from = ir::withoutCasts(input);
  const Expr& to = ir::withoutCasts(output);
  if (!stmt || from.kind != ir::ExprKind::AddressOf || to.kind != ir::ExprKind::AddressOf) return fixes;
  if (from.operands[0].type != to.operands[0].type || to.operands[0].type->kind == ir::TypeKind::Array) return fixes;
  if (flow::identityOf(context.facts, site, Role::Count).number() != 1 || isErrorCodeUsed(context, site)) return fixes;
  edit::Editor editor(context.program, *site.function);
  editor.replace(*stmt, {edit::statement(editor.text(to.operands[0]) + " = " + editor.text(from.operands[0]))});
  offer(fixes, editor, "Copy the value instead", Ordering(context).idleWaitAt(site).has_value());
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::RedundantCommunication,
    .family = Family::Redundant,
    .what = "A broadcast, or a maximum or minimum over the ranks, of a value that every rank already has.",
    .why = "It costs a collective and changes nothing.",
    .example =
        "MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, comm);\nMPI_Bcast(&total, 1, MPI_DOUBLE, 0, comm);",
    .remedy = "Remove the call. The fix is safe unless the call also orders output or timing.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
