#include "analysis/rules/collective/fixes.h"
#include "analysis/rules/collective/partings.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class SkippedCollective : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    if (standstill.cause != Standstill::Cause::SkippedCollective) return;
    const Call& call = *standstill.blamed->call;
    const ranks::Position& absent = standstill.peers.front();
    complain({rankName(call.rank) + " waits in " + call.name() + ", which " + rankName(absent.rank) + " never calls; " +
                  whereIs(absent, call.site),
              partiesOf(standstill)});
  }
};

const Registration registration{Rule{
    .id = RuleId::SkippedCollective,
    .family = Family::Collective,
    .what = "A collective that some members of its communicator never call.",
    .why = "The ranks that do call it wait for ever.",
    .example = "if (rank == 0) MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);",
    .remedy = "Call it on every rank: move it out of the branch, or make all ranks take the same one.",
    .check = [](const Context& context, std::vector<Detection>& found) { reportPartings(context, true, found); },
    .monitor = monitorOf<SkippedCollective>,
    .fixes = {agreeOnHiddenCondition, shareHiddenResult, bringRanksToCollective},
}};

}  // namespace
}  // namespace mpils::rules
