#include "analysis/ranks/explore.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {
namespace {

const Registration registration{Rule{
    .id = RuleId::UnguardedRankCount,
    .family = Family::Matching,
    .what = "A program that is written for exactly two ranks and fails with more, without checking their number.",
    .why = "Whoever runs it with more ranks gets a hang or a crash instead of a message.",
    .example = "if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);\n"
               "else MPI_Recv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Check the size of the communicator and abort with a message, or give the other ranks nothing to do.",
    .fixes = {guardRankCount},
}};

}  // namespace
}  // namespace mpils::rules
