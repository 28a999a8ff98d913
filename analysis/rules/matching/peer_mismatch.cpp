#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class PeerMismatch : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    if (standstill.cause == Standstill::Cause::PeerMismatch)
      complain({describeMismatch(standstill), partiesOf(standstill)});
  }
};

const Registration registration{Rule{
    .id = RuleId::PeerMismatch,
    .family = Family::Matching,
    .what = "A send and a receive with the same tag, of which one names the wrong rank.",
    .why = "They never match, so the receiver waits for ever.",
    .example = "if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);\n"
               "if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 2, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Correct the source or the destination.",
    .monitor = monitorOf<PeerMismatch>,
    .basis = ranks::Basis::Exchange,
    .fixes = {receiveFromActualSender, restoreLostCall},
}};

}  // namespace
}  // namespace mpils::rules
