#include <algorithm>

#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/replacement.h"

namespace mpils::rules {
namespace {

std::string describe(const Context& context, const Replaceable& each) {
  const auto receive = std::ranges::find_if(each.calls, [](const ir::Expr* call) { return !sendsMessage(*call); });
  if (receive == each.calls.end()) return "This loop of exchanges does";
  return "This send and the receive on " +
         lineOf(context, context.program.locate(*each.send.function, (*receive)->span), each.send) + " do";
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const Replaceable& each : findReplaceable(context, Partners::AllRanks))
    report(found, each.send, Severity::Hint,
           describe(context, each) + " what one " + std::string(each.collective->name) + " does")
        .partners = each.sites();
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const std::vector<Replaceable> found = findReplaceable(context, Partners::AllRanks, detection.site.expr);
  return found.empty() ? std::vector<Fix>() : found.front().fixes;
}

const Registration registration{Rule{
    .id = RuleId::HandWrittenCollective,
    .family = Family::Upgrade,
    .what =
        "Sends and receives add up to a broadcast, gather, scatter, reduction, all-gather or all-to-all, be it by a "
        "loop over the ranks, a ring, a tree or recursive doubling.",
    .why = "The collective says what is meant, and the library picks an algorithm for the machine and the size.",
    .example = "if (rank == 0) for (p = 1; p < size; p++) MPI_Send(c, n, MPI_DOUBLE, p, 0, comm);\n"
               "else MPI_Recv(c, n, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);",
    .remedy = "Call the collective. The fix is not marked safe, as the pattern was seen at a few rank counts only.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
