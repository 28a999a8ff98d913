#include "analysis/rules/request/fixes.h"
#include "analysis/rules/request/request_flow.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

std::string describeLoss(const Context& context, const RequestFault& fault) {
  const std::string name = "`" + fault.store + "`";
  if (!fault.other) return name + " goes out of scope";
  if (fault.other == fault.site) return "it runs again and overwrites " + name;
  const std::string line = lineOf(context, context.program.locate(fault.other), fault.site);
  if (fault.other.expr->kind != ir::ExprKind::MpiCall) return name + " is discarded on " + line;
  const std::string call = "the " + routineName(*fault.other.expr) + " on " + line;
  return requestArgumentOf(*fault.other.expr) ? call + " overwrites " + name : call;
}

std::string describeCall(const ir::Expr& call) { return ir::routineOf(call) ? routineName(call) : "call"; }

void reportSkippedWait(const Context& context, const RequestFault& fault, std::vector<Detection>& found) {
  const bool isRead = fault.kind == RequestFault::Kind::ReadTooEarly;
  const std::string place = fault.other == fault.site
                                ? "the loop's next pass"
                                : lineOf(context, context.program.locate(fault.other), fault.site);
  Detection& detection =
      report(found, fault.site, Severity::Warning,
             "Nothing completes this " + describeCall(*fault.site.expr) + " before " + place +
                 (isRead ? " reads its buffer" : " overwrites its request in `" + fault.store + "`"));
  if (fault.other != fault.site)
    detection.finding.related.push_back(
        {context.program.locate(fault.other), isRead ? "read here" : "the request is lost here"});
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const RequestFault& fault : findRequestFaults(context)) {
    const std::string routine = describeCall(*fault.site.expr);
    if (fault.kind == RequestFault::Kind::Reused || fault.kind == RequestFault::Kind::ReadTooEarly) {
      reportSkippedWait(context, fault, found);
    } else if (fault.kind == RequestFault::Kind::OverwrittenInLoop) {
      report(
          found, fault.site, Severity::Warning,
          "Each pass of the loop overwrites `" + fault.store + "`, so only the last " + routine + " can be completed");
    } else if (fault.kind == RequestFault::Kind::NeverCompleted) {
      Detection& detection = report(found, fault.site, Severity::Warning,
                                    "Nothing completes this " + routine + " before " + describeLoss(context, fault));
      if (fault.other)
        detection.finding.related.push_back({context.program.locate(fault.other), "the request is lost here"});
    }
  }
}

const Registration registration{Rule{
    .id = RuleId::UnfinishedRequest,
    .family = Family::Request,
    .what =
        "On no path does a wait, test or free reach a request before it is overwritten or goes out of scope, or before "
        "the data it receives is read.",
    .why = "Nothing tells when the data has arrived or the buffer is free again, and the request leaks.",
    .example = "MPI_Irecv(u, n, MPI_DOUBLE, left, 0, comm, &request);\nreturn u[0];",
    .remedy = "Wait before the buffer is next used. The fix that inserts the wait is not safe: it may block.",
    .check = check,
    .fixes = {useRequestArray, insertWait},
}};

}  // namespace
}  // namespace mpils::rules
