#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class CommunicatorMismatch : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    if (standstill.cause == Standstill::Cause::CommunicatorMismatch)
      complain({describeMismatch(standstill) + ", in another communicator", partiesOf(standstill)});
  }
};

const Registration registration{Rule{
    .id = RuleId::CommunicatorMismatch,
    .family = Family::Matching,
    .what = "A send and a receive that would match if they used the same communicator.",
    .why = "They never match, so the receiver waits for ever.",
    .example = "if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 7, copy);\n"
               "if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Use the same communicator on both sides.",
    .monitor = monitorOf<CommunicatorMismatch>,
    .fixes = {agreeOnCommunicator},
}};

}  // namespace
}  // namespace mpils::rules
