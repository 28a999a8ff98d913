#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

bool overlap(const Buffer& left, const Buffer& right) {
  if (!ranks::isLive(left.address) || left.address.object != right.address.object || left.address.object->isWild)
    return false;
  const bool startTogether =
      ranks::sameValue(left.address, right.address) &&
      ((left.address.taints | right.address.taints) & (ranks::taint::assumed | ranks::taint::guessed)) == 0;
  if (!startTogether && (!left.isDefinite() || !right.isDefinite())) return false;
  return shareBytes(left, right);
}

class BufferAliasing : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    for (const Buffer& sent : call.sends) {
      for (const Buffer& received : call.receives) {
        if (sent.isInPlace || sent.role == Role::CompareBuffer || !overlap(sent, received)) continue;
        complain({.text = quoted(call, *call.routine.indexOf(sent.role)) + " overlaps the receive buffer " +
                          quoted(call, *call.routine.indexOf(received.role)) + " on " + rankName(call.rank),
                  .parties = {call.party()},
                  .endsRun = false});
        return;
      }
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::BufferAliasing,
    .family = Family::Argument,
    .what = "A call whose send and receive buffers overlap.",
    .why = "The standard forbids it; MPI aborts the program or overwrites data before it is sent.",
    .example = "MPI_Allreduce(&n, &n, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);",
    .remedy = "Pass MPI_IN_PLACE, use MPI_Sendrecv_replace, or use two buffers.",
    .monitor = monitorOf<BufferAliasing>,
    .basis = ranks::Basis::Call,
    .fixes = {workInPlace},
}};

}  // namespace
}  // namespace mpils::rules
