#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class TagMismatch : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    if (standstill.cause == Standstill::Cause::TagMismatch)
      complain({describeMismatch(standstill), partiesOf(standstill)});
  }
};

const Registration registration{Rule{
    .id = RuleId::TagMismatch,
    .family = Family::Matching,
    .what = "A send and a receive between the same ranks whose tags differ.",
    .why = "They never match, so the receiver waits for ever.",
    .example = "if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);\n"
               "if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Use the same tag on both sides.",
    .monitor = monitorOf<TagMismatch>,
    .basis = ranks::Basis::Exchange,
    .fixes = {agreeOnTag, restoreLostCall},
}};

}  // namespace
}  // namespace mpils::rules
