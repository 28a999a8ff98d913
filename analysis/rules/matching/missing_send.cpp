#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class MissingSend : public StandstillMonitor {
 public:
  void onStandstill(const Standstill& standstill) override {
    if (standstill.cause != Standstill::Cause::MissingSend) return;
    const ranks::Operation& receive = *standstill.blamed;
    const ir::Site site = receive.call->site;
    std::string text = "nobody sends the message that " + rankName(receive.rank()) + " expects " + envelopeOf(receive);
    if (standstill.other) {
      text += "; it takes the later message of " + callAt(*standstill.other->call, site) + " instead";
    } else if (!standstill.peers.empty() && receive.peer != receive.rank()) {
      text += "; " + whereIs(standstill.peers.front(), site);
    }
    complain({text, partiesOf(standstill)});
  }
};

const Registration registration{Rule{
    .id = RuleId::MissingSend,
    .family = Family::Matching,
    .what = "A receive or probe for a message that no rank ever sends.",
    .why = "The rank waits for ever.",
    .example = "if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Send the message from its source, or remove the receive. The fix inserts the send; it is not marked "
              "safe, because the buffer is a guess.",
    .monitor = monitorOf<MissingSend>,
    .basis = ranks::Basis::Exchange,
    .fixes = {insertSend},
}};

}  // namespace
}  // namespace mpils::rules
