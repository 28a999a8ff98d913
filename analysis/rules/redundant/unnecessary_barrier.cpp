#include "analysis/flow/facts.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/redundant/ordering.h"

namespace mpils::rules {
namespace {

void check(const Context& context, std::vector<Detection>& found) {
  std::optional<Ordering> ordering;
  for (const ir::Site& site : context.facts.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*site.expr);
    if (routine.operation != mpi::Operation::Barrier || routine.form != mpi::Form::Blocking) continue;
    if (!ordering) ordering.emplace(context);
    const std::optional<Ordering::Idle> idle = ordering->idleWaitAt(site);
    if (!idle) continue;
    Finding finding{
        .severity = Severity::Hint,
        .message = "This barrier orders nothing: no output, file, timing or wildcard receive depends on it"};
    if (const ir::Site next = idle->next) {
      finding.message =
          "This barrier orders nothing: the " + std::string(ir::routineOf(*next.expr)->name) + " on " +
          ir::describeLine(context.program, context.program.locate(next), context.program.locate(site).path) +
          " makes the ranks wait for each other anyway";
      finding.related.push_back({context.program.locate(next), "the ranks meet here"});
    }
    found.push_back({std::move(finding), site});
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  return removeCall(context, detection.site, true);
}

const Registration rule{Rule{
    .id = RuleId::UnnecessaryBarrier,
    .family = Family::Redundant,
    .what = "A barrier that orders nothing.",
    .why = "Messages and collectives bring their own order, so the barrier only makes every rank wait for the slowest. "
           "Barriers near timers, output, files, windows, ready sends, wildcard receives or unknown code are spared.",
    .example = "MPI_Barrier(comm);\nMPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, comm);",
    .remedy = "Remove it. The fix is safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
