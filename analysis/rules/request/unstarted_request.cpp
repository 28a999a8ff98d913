#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/request/request_flow.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

std::string describeRequest(const RequestFault& fault) {
  std::string name = "`" + fault.store + "`";
  if (!fault.slot) return name;
  return "element " + std::to_string(*fault.slot + 1) + " (counted from 1) of " + name;
}

/// A second wait is allowed. It is alarming as the trace of a lost call, which runs that match everything rule out.
bool isProvedHarmless(const ranks::Report& runs, ir::Site wait) {
  return runs.reached.contains(wait.expr) && !runs.finishedRankCounts.empty() && runs.faults.empty() &&
         runs.notes.empty();
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const RequestFault& fault : findRequestFaults(context)) {
    if (!ir::routineOf(*fault.site.expr)) continue;
    const std::string start = routineName(*fault.site.expr) + " waits for " + describeRequest(fault);
    if (fault.kind == RequestFault::Kind::NeverStarted) {
      report(found, fault.site, Severity::Warning, start + ", but no call before it starts that request");
    } else if (fault.kind == RequestFault::Kind::AlreadyCompleted) {
      Detection& detection =
          report(found, fault.site, isProvedHarmless(context.runs, fault.site) ? Severity::Hint : Severity::Warning,
                 start + ", which the " + routineName(*fault.other.expr) + " on " +
                     lineOf(context, context.program.locate(fault.other), fault.site) +
                     " has completed and no call has started again");
      detection.finding.related.push_back({context.program.locate(fault.other), "completed here"});
      if (!fault.slot) detection.partners = {fault.other};
    }
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Stmt& stmt = edit::Cursor::of(detection.site)->stmt();
  if (detection.partners.empty() || &stmt.exprs.front() != detection.site.expr) return fixes;
  edit::Editor editor(context.program, *detection.site.function);
  editor.remove(stmt);
  offer(fixes, editor, "Remove the second wait", false);
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::UnstartedRequest,
    .family = Family::Request,
    .what = "On no path is a request pending where a call waits for it.",
    .why = "A request that was never set crashes the wait. One that is already complete returns at once, which "
           "usually means that a send or receive is missing; where rank runs show that none is, this is a hint.",
    .example = "MPI_Request r[2];\nMPI_Irecv(u, n, MPI_DOUBLE, left, 0, comm, &r[0]);\n"
               "MPI_Waitall(2, r, MPI_STATUSES_IGNORE);",
    .remedy = "Start the request, or set it to MPI_REQUEST_NULL. The fix that removes a second wait is not safe.",
    .check = check,
    .fixes = {restoreLostCall, propose},
}};

}  // namespace
}  // namespace mpils::rules
