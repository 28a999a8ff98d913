#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/halo_findings.h"

namespace mpils::rules {
namespace {

void check(const Context& context, std::vector<Detection>& found) {
  reportHalos(context, RuleId::MissingHaloExchange, found);
}

const Registration rule{Rule{
    .id = RuleId::MissingHaloExchange,
    .family = Family::Data,
    .what = "A stencil on an array that is divided among the ranks reads ghost cells that nobody exchanges, or only "
            "before the loop that changes it.",
    .why = "Each block evolves as if its neighbours stood still, so the result depends on the number of ranks.",
    .example = "int n = total / size;\nfor (int step = 0; step < steps; step++) {\n"
               "  for (int i = 1; i <= n; i++) next[i] = 0.5 * (u[i - 1] + u[i + 1]);\n"
               "  for (int i = 1; i <= n; i++) u[i] = next[i];\n}",
    .remedy =
        "Exchange the edges before each sweep, with the program's own routine, MPI_Sendrecv or a plan of the "
        "exchange library. The last two assume blocks in rank order and no periodic boundary. None is marked safe.",
    .check = check,
    .fixes = {callOwnExchange, insertHaloExchange},
}};

}  // namespace
}  // namespace mpils::rules
