#include "analysis/rules/lifecycle/never_committed.h"

#include "analysis/flow/origins.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

using mpi::Operation;
using mpi::Role;

void findNeverCommitted(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const auto commits = [](const mpi::Routine& routine) { return routine.operation == Operation::TypeCommit; };
  const auto constructs = [](const ir::Site& call) { return ir::routineOf(*call.expr)->has(Role::NewType); };
  if (std::ranges::none_of(facts.mpiCalls(), constructs) || ir::hasLostCall(context.program, commits)) return;
  const flow::OriginIndex& origins = flow::OriginIndex::of(facts);
  std::set<const ir::Expr*> settled;
  // A run says it better, with the use that comes first.
  for (const ranks::Fault& fault : context.runs.functionFaults) {
    if (fault.rule == RuleId::UncommittedDatatype) settled.insert(fault.parties.back().site.expr);
  }
  for (const ir::Site& call : facts.mpiCalls()) {
    const ir::Expr* type = commits(*ir::routineOf(*call.expr)) ? ir::argumentOf(*call.expr, Role::Datatype) : nullptr;
    if (!type) continue;
    const flow::Origins committed = origins.originsOf({call.function, type});
    if (!committed.isClosed()) return;
    for (const flow::Origin& origin : committed.known) settled.insert(origin.site.expr);
  }
  for (const ir::Site& call : facts.mpiCalls()) {
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      const flow::Origins used = buffer.type ? origins.originsOf({call.function, buffer.type}) : flow::Origins();
      for (const flow::Origin& origin : used.known) {
        // A duplicate is committed if its original is.
        if (used.mayBeOverwritten || origin.role() != Role::NewType ||
            origin.routine()->operation == Operation::TypeDup || origin.routine()->operation == Operation::Other ||
            !settled.insert(origin.site.expr).second)
          continue;
        Detection& detection =
            report(found, origin.site, Severity::Warning,
                   "Nothing commits `" + nameOf(context.program, *origin.site.function, *origin.address) +
                       "`, which the " + routineName(*call.expr) + " on " +
                       lineOf(context, context.program.locate(call), origin.site) + " uses");
        detection.finding.related.push_back({context.program.locate(call), "it moves data here"});
      }
    }
  }
}

}  // namespace mpils::rules
