#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class EarlyReadySend : public ranks::Monitor {
 public:
  void onSend(const ranks::Operation& send) override {
    if (send.call->routine.sendMode != mpi::SendMode::Ready) return;
    const auto isItsReceive = [&](const ranks::Operation* receive) { return ranks::canMatch(send, *receive); };
    if (std::ranges::any_of(world().rank(send.peer).unmatchedReceives, isItsReceive)) return;
    complain({.text = rankName(send.rank()) + " can start this ready send " + envelopeOf(send) +
                      " before the receive is posted",
              .parties = {send.party()},
              .endsRun = false,
              .isCertain = false});
  }
};

const Registration registration{Rule{
    .id = RuleId::EarlyReadySend,
    .family = Family::Matching,
    .what = "A ready-mode send that can start before its receive has been posted.",
    .why = "The standard leaves the outcome undefined; the message may be lost.",
    .example = "if (rank == 0) MPI_Rsend(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);\n"
               "if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Use MPI_Send, or synchronise after posting the receive.",
    .monitor = monitorOf<EarlyReadySend>,
    .fixes = {useStandardSend},
}};

}  // namespace
}  // namespace mpils::rules
