#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class MissingReceive : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    if (standstill.cause != Standstill::Cause::MissingReceive) return;
    const ranks::Operation& send = *standstill.blamed;
    const ir::Site site = send.call->site;
    std::string text = "nobody receives what " + rankName(send.rank()) + " sends " + envelopeOf(send);
    if (standstill.other) {
      text += "; it is taken for a later message by " + callAt(*standstill.other->call, site);
    } else if (!standstill.peers.empty() && send.peer != send.rank()) {
      text += "; " + whereIs(standstill.peers.front(), site);
    }
    complain({text, partiesOf(standstill)});
  }
};

const Registration registration{Rule{
    .id = RuleId::MissingReceive,
    .family = Family::Matching,
    .what = "A message that no rank ever receives.",
    .why = "The send may block for ever, and the data it carries never arrives.",
    .example = "if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);",
    .remedy = "Receive the message on its destination, or remove the send. The fix inserts the receive; it is not "
              "marked safe, because it overwrites a buffer.",
    .monitor = monitorOf<MissingReceive>,
    .basis = ranks::Basis::Exchange,
    .fixes = {insertReceive},
}};

}  // namespace
}  // namespace mpils::rules
