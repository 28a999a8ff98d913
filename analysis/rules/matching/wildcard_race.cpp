#include "analysis/ranks/explore.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {
namespace {

const Registration registration{Rule{
    .id = RuleId::WildcardRace,
    .family = Family::Matching,
    .what = "A receive from MPI_ANY_SOURCE after which the program fails for some of the senders that it may take.",
    .why = "Which message arrives first depends on timing, so the program works in tests and fails in production.",
    .example = "MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);\n"
               "MPI_Recv(a, n, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status);",
    .remedy = "Name the source, for example from the status of the first receive, or tell the messages apart by tag.",
    .fixes = {receiveFromSameSender},
}};

}  // namespace
}  // namespace mpils::rules
