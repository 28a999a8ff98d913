#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/refactoring.h"
#include "analysis/rules/upgrade/replacement.h"

namespace mpils::rules {
namespace {

void check(const Context& context, std::vector<Detection>& found) {
  for (const Replaceable& each : findReplaceable(context, Partners::Neighbours)) {
    report(
        found, each.send, Severity::Hint,
        "This exchange with the neighbours in the communicator's topology is one " + std::string(each.collective->name))
        .partners = each.sites();
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const std::vector<Replaceable> found = findReplaceable(context, Partners::Neighbours, detection.site.expr);
  return found.empty() ? std::vector<Fix>() : found.front().fixes;
}

const Registration registration{Rule{
    .id = RuleId::NeighborhoodCollective,
    .family = Family::Upgrade,
    .what = "Sends and receives swap one block of an array with each neighbour in a Cartesian or graph topology.",
    .why = "One MPI_Neighbor_alltoall or MPI_Neighbor_allgather lets the library move all the blocks at once.",
    .example = "MPI_Sendrecv(out[0], n, MPI_DOUBLE, lo, 0, in[1], n, MPI_DOUBLE, hi, 0, grid, MPI_STATUS_IGNORE);\n"
               "MPI_Sendrecv(out[1], n, MPI_DOUBLE, hi, 0, in[0], n, MPI_DOUBLE, lo, 0, grid, MPI_STATUS_IGNORE);",
    .remedy = "Call the collective. The fix is not safe: libraries before MPI 4.0 disagree on periodic dimensions of "
              "one or two ranks.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::optional<Refactoring> useNeighbourhoodCollective(const Context& context, const ir::Site& call) {
  if ((!sendsMessage(*call.expr) && !receivesMessage(*call.expr)) || !mayUseTopology(context.facts, *call.expr))
    return std::nullopt;
  const std::vector<Fix> fixes = propose(context, {.site = call});
  if (!fixes.empty()) return Refactoring{fixes.front()};
  return refused("Replace with a neighbourhood collective",
                 context.runs.reached.contains(call.expr)
                     ? "the calls don't swap equal blocks of two arrays with all neighbours, in the topology's order"
                     : "no rank run reaches this call, so its peers are not known");
}

}  // namespace mpils::rules
