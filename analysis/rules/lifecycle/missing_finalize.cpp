#include "analysis/ranks/world/world.h"
#include "analysis/rules/collective/fixes.h"
#include "analysis/rules/lifecycle/excuses.h"
#include "analysis/rules/lifecycle/exits.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class MissingFinalize : public ranks::Monitor {
 public:
  void onUnfinalizedExit(int number, ir::Site /*site*/) override {
    ranks::Rank& rank = world().rank(number);
    if (rank.process.hasCalledForeignCode() || mayBeLost(world().program(), mpi::Operation::Finalize)) return;
    complain({.text = rankName(number) + " initialises MPI here and ends without calling MPI_Finalize",
              .parties = {rank.init->party()},
              .endsRun = false});
  }
};

const Registration registration{Rule{
    .id = RuleId::MissingFinalize,
    .family = Family::Lifecycle,
    .what = "A program that ends normally without MPI_Finalize.",
    .why = "The launcher reports a failure, and may kill ranks that are still writing their output.",
    .example = "MPI_Init(&argc, &argv);\n"
               "return 0;",
    .remedy = "Call MPI_Finalize on every rank before the program ends.",
    .check = findUnfinalizedExits,
    .monitor = monitorOf<MissingFinalize>,
    .fixes = {insertFinalize, finalizeBeforeExit, finalizeOnAllRanks},
}};

}  // namespace
}  // namespace mpils::rules
