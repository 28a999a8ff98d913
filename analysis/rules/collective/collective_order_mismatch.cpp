#include "analysis/mpi/plans.h"
#include "analysis/rules/collective/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

bool isConditional(const Call& call) { return (call.control & ranks::taint::ranked) != 0; }

class CollectiveOrderMismatch : public ranks::Monitor {
 public:
  void onJoin(const Call& earlier, const Call& later) override {
    if (mpi::makeOneCollective(earlier.routine, later.routine)) return;
    // The call that only some ranks come to is the more likely cause.
    const bool blamesLater = isConditional(later) && !isConditional(earlier);
    const Call& blamed = blamesLater ? later : earlier;
    const Call& other = blamesLater ? earlier : later;
    complain({rankName(blamed.rank) + " calls " + blamed.name() + " where " + rankName(other.rank) + " calls " +
                  callAt(other, blamed.site),
              {blamed.party(), other.party(rankName(other.rank) + " calls this instead")}});
  }
};

const Registration registration{Rule{
    .id = RuleId::CollectiveOrderMismatch,
    .family = Family::Collective,
    .what = "Ranks that call different collectives at the same point in the order of a communicator.",
    .why = "Collectives match by their order alone, so the program hangs or mixes up data. Blocking, nonblocking and "
           "persistent forms never match each other.",
    .example = "if (rank == 0) MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);\n"
               "MPI_Barrier(MPI_COMM_WORLD);",
    .remedy = "Make every rank call the same collectives in the same order.",
    .monitor = monitorOf<CollectiveOrderMismatch>,
    .fixes = {bringRanksToCollective},
}};

}  // namespace
}  // namespace mpils::rules
