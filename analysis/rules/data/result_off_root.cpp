#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/fixes/allocations.h"
#include "analysis/rules/data/hidden_cause.h"
#include "analysis/rules/data/lacking/uses.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::Operation;

void check(const Context& context, std::vector<Detection>& found) {
  const std::vector<LackingUse>& uses = lackingUsesOf(context.facts);
  for (const LackingUse& use : uses) {
    const ir::Site call = use.cause.site;
    const auto isSameCause = [&](const LackingUse& other) { return other.cause.site == call; };
    if (use.cause.test || &*std::ranges::find_if(uses, isSameCause) != &use) continue;
    // A wrapper is right if its other callers keep to the root.
    const bool blamesCaller = use.wrapperCall && std::ranges::count_if(uses, isSameCause) == 1 &&
                              context.facts.callersOf(*call.function).size() > 1;
    const ir::Site site = blamesCaller ? use.wrapperCall : call;
    const std::string subject =
        blamesCaller ? "The " + routineName(*call.expr) + " on " + lineOf(context, context.program.locate(call), site) +
                           " leaves this call's result"
                     : routineName(*call.expr) + " leaves '" + flow::describe(use.cause.region) + "'";
    Detection& detection =
        report(found, site, Severity::Warning,
               subject + " on " + flow::describeRank(flow::identityOf(context.facts, call, mpi::Role::Root)) +
                   " only, but " + describeUse(context, use, site));
    detection.partners = {use.use, call};
    detection.finding.related = {{context.program.locate(use.use), "used here by ranks that don't have it"}};
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site site = detection.partners.back();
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
