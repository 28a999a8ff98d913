#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/halo_findings.h"

namespace mpils::rules {
namespace {

void check(const Context& context, std::vector<Detection>& found) {
  reportHalos(context, RuleId::WrongHaloExchange, found);
}

const Registration rule{Rule{
    .id = RuleId::WrongHaloExchange,
    .family = Family::Data,
    .what =
        "An exchange doesn't bring a neighbour's current edge into the ghost cells that a stencil reads. It is given "
        "the wrong array, sends ghosts, swaps the two ends, receives into the interior, is narrower than the stencil, "
        "or leaves out the corners.",
    .why = "All messages match, so the program ends normally, with a result that depends on the number of ranks.",
    .example = "MPI_Sendrecv(&u[n + 1], 1, MPI_DOUBLE, right, 0, &u[0], 1, MPI_DOUBLE, left, 0, comm, &status);\n"
               "for (int i = 1; i <= n; i++) next[i] = u[i] - 0.5 * (u[i] - u[i - 1]);",
    .remedy =
        "Send the owned edge of the array that is read next, and receive beside the opposite edge. The fix changes "
        "results, so it is not marked safe.",
    .check = check,
    .fixes = {mendHaloExchange},
}};

}  // namespace
}  // namespace mpils::rules
