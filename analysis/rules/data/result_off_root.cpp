#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/hidden_cause.h"
#include "analysis/rules/data/lacking_uses.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/support/offer.h"

namespace mpils::rules {
namespace {

using mpi::Operation;

void check(const Context& context, std::vector<Detection>& found) {
  for (const LackingUse& use : findLackingUses(context)) {
    const mpi::Routine* routine = ir::routineOf(*use.spread.lacking.expr);
    if (!routine) continue;
    found.push_back(
        {{.severity = Severity::Warning,
          .message = std::string(routine->name) + " leaves '" + flow::describe(use.spread.lackingRegion) + "' on " +
                     flow::describeRank(use.spread.rank) + " only, but " + describeUse(context, use),
          .related = {{context.program.locate(use.use), "used here by ranks that don't have it"}}},
         use.spread.lacking,
         {use.use}});
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site site = detection.site;
  const mpi::Routine& routine = *ir::routineOf(*site.expr);
  const ir::Expr& result = *flow::resultBufferOf(*site.expr);
  const flow::Region* region = context.facts.targetOf(*site.function, result);
  const bool isOneValue = routine.operation == Operation::Reduce &&
                          flow::identityOf(context.facts, site, mpi::Role::Count).number() == 1 &&
                          ir::withoutCasts(result).kind == ir::ExprKind::AddressOf;
  const bool hasRoom =
      region && (!region->isIndirect || isOneValue || allocationOnAllRanks(context, *site.function, result));
  const flow::GuardKind guard = context.facts.guardOf(site).kind;
  const bool hasTwin = guard == flow::GuardKind::OneRank || guard == flow::GuardKind::AllButOne;
  if (!hasRoom || hasTwin || routine.operation == Operation::Gatherv) return fixes;
  const mpi::Routine* toAll =
      routineFor(routine.operation == Operation::Reduce ? Operation::Allreduce : Operation::Allgather)
          .sibling(routine.form);
  if (!toAll || routine.isLargeCount) return fixes;
  edit::Editor editor(context.program, *site.function);
  editor.replaceCall(*site.expr, *toAll, editor.argumentsOf(*site.expr));
  offer(fixes, editor, "Use " + std::string(toAll->name), false);
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::ResultOffRoot,
    .family = Family::Data,
    .what = "The result of a reduction or gather is used by ranks other than its root.",
    .why = "Only the root receives it. The others go on with whatever their variable held before.",
    .example = "MPI_Reduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, 0, comm);\nprintf(\"share %f\\n\", part / total);",
    .remedy = "Use MPI_Allreduce or MPI_Allgather. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::vector<Fix> shareHiddenResult(const Context& context, const Detection& detection) {
  return fixHiddenCause<check, propose>(context, detection);
}

}  // namespace mpils::rules
