#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class Deadlock : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    const bool needsBuffering = standstill.cause == Standstill::Cause::NeedsBuffering;
    if (standstill.cause != Standstill::Cause::Deadlock && !needsBuffering) return;
    const ranks::Operation& blamed = *standstill.blamed;
    std::string text =
        needsBuffering ? "the program hangs unless MPI buffers this message: " : "the program deadlocks: ";
    text += rankName(blamed.rank()) + " waits in " + blamed.call->name();
    if (blamed.kind <= ranks::Operation::Kind::Probe) text += " " + envelopeOf(blamed);
    constexpr size_t mostNamed = 3;
    for (size_t index = 0; index < std::min(standstill.peers.size(), mostNamed); ++index) {
      text += (index == 0 ? ", while " : " and ") + whereIs(standstill.peers[index], blamed.call->site);
    }
    if (standstill.peers.empty() && blamed.peer == blamed.rank()) text += ", which is itself";
    complain({text, partiesOf(standstill), !needsBuffering, !needsBuffering});
  }
};

const Registration registration{Rule{
    .id = RuleId::Deadlock,
    .family = Family::Matching,
    .what = "Ranks that wait for each other in a circle, although every call has its counterpart.",
    .why = "The program hangs. If the circle consists of standard sends, it hangs only once messages outgrow the "
           "buffers of the MPI library, which is a warning.",
    .example = "MPI_Recv(&in, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n"
               "MPI_Send(&out, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);",
    .remedy =
        "Merge the pair into MPI_Sendrecv, post the receive early with MPI_Irecv, or change the order on some ranks.",
    .monitor = monitorOf<Deadlock>,
    .basis = ranks::Basis::Exchange,
    .fixes = {breakCycle, restoreLostCall},
}};

}  // namespace
}  // namespace mpils::rules
