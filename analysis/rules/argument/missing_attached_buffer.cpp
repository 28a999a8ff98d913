#include <map>

#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/excuses.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class MissingAttachedBuffer : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() == mpi::Operation::BufferAttach)
      attached_[call.rank] = call.arguments[call.routine.parameters.size() - 1];
    if (call.operation() == mpi::Operation::BufferDetach) attached_.erase(call.rank);
  }

  void onSend(const ranks::Operation& send) override {
    const ranks::Rank& rank = world().rank(send.rank());
    if (send.call->routine.sendMode != mpi::SendMode::Buffered || ranks::handlesFailure(world(), *send.call) ||
        rank.process.hasCalledForeignCode())
      return;
    const auto room = attached_.find(send.rank());
    if (room == attached_.end()) {
      if (mayBeLost(world().program(), mpi::Operation::BufferAttach)) return;
      complain({.text = rankName(send.rank()) + " has attached no buffer for this send",
                .parties = {send.party()},
                .endsRun = false});
    } else if (isDefinite(room->second) && room->second.bits > 0 && send.buffer->isDefinite() &&
               send.buffer->bytes() >= room->second.bits) {
      complain({.text = rankName(send.rank()) + " has attached " + std::to_string(room->second.bits) +
                        " bytes, too few for the " + std::to_string(*send.buffer->bytes()) +
                        " of this send and its overhead",
                .parties = {send.party()},
                .endsRun = false});
    }
  }

 private:
  std::map<int, Value> attached_;  ///< The size of each rank's buffer.
};

const Registration registration{Rule{
    .name = "missing-attached-buffer",
    .family = Family::Argument,
    .what = "A buffered send for which no buffer, or too small a one, has been attached.",
    .why = "MPI aborts the program.",
    .example = "MPI_Bsend(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);",
    .remedy = "Call MPI_Buffer_attach first, with room for each message and MPI_BSEND_OVERHEAD.",
    .monitor = monitorOf<MissingAttachedBuffer>,
}};

}  // namespace
}  // namespace mpils::rules
