#include "analysis/ranks/world/world.h"
#include "analysis/rules/argument/constant_arguments.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

bool isComputedFromInput(const Value& peer) {
  return peer.isInteger() && (peer.taints & (ranks::taint::computed | ranks::taint::guessed)) == ranks::taint::computed;
}

bool isAllowedSpecial(const Call& call, Role role) {
  if (role == Role::Root)
    return call.comm->isInter() && (call.is(role, mpi::Meaning::Root) || call.is(role, mpi::Meaning::ProcNull));
  return call.is(role, mpi::Meaning::ProcNull) || (role == Role::Source && call.is(role, mpi::Meaning::AnySource));
}

class InvalidRank : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (!call.comm) return;
    for (const Role role : {Role::Destination, Role::Source, Role::Root, Role::TargetRank}) {
      const Value peer = call.argument(role);
      const int64_t size = std::ssize(call.comm->peerGroup(call.rank));
      if (!isDefinite(peer) && !isComputedFromInput(peer)) continue;
      if ((peer.bits >= 0 && peer.bits < size) || isAllowedSpecial(call, role)) continue;
      if (needsMoreRanks(peer, size)) {
        world().namesRank(peer.bits);
        world().end(ranks::Outcome::Ending::TooFewRanks);
        return;
      }
      const mpi::Constant* special = ranks::specialOf(peer);
      refuse({quoted(call, *call.routine.indexOf(role)) + " is " +
                  (special ? std::string(special->name) : std::to_string(peer.bits)) + " on " + rankName(call.rank) +
                  ", but the communicator has only " +
                  (size == 1 ? "rank 0" : "ranks 0 to " + std::to_string(size - 1)),
              {call.party()}});
    }
  }

 private:
  bool needsMoreRanks(const Value& peer, int64_t size) const {
    constexpr int64_t highestRunnable = 15;
    const bool isLiteral = (peer.taints & ranks::taint::computed) == 0 && peer.bits > 0 && peer.bits <= highestRunnable;
    return isLiteral && size == world().size() && !world().scenario().isRankCountGiven;
  }
};

const Registration registration{Rule{
    .id = RuleId::InvalidRank,
    .family = Family::Argument,
    .what = "A source, destination, root or target that is no rank of the communicator.",
    .why = "MPI aborts the program. Some libraries take -1 for MPI_PROC_NULL or MPI_ANY_SOURCE, and then data is lost "
           "silently.",
    .example = "MPI_Send(&n, 1, MPI_INT, (rank - 1) % size, 0, MPI_COMM_WORLD);",
    .remedy = "Keep the rank within 0 and size - 1, for example with (rank + size - 1) % size, or use MPI_PROC_NULL.",
    .check = findBadPeers,
    .monitor = monitorOf<InvalidRank>,
    .fixes = {keepRankInRange, endAtLastRank},
}};

}  // namespace
}  // namespace mpils::rules
