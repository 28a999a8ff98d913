#include <map>
#include <set>

#include "analysis/ranks/world/world.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/lifecycle/excuses.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

/// A send uses its communicator's buffer, else that of the communicator's session, else the process's. A run knows no
/// communicator that stems from a session, so a session's buffer serves none of the sends that it follows.
class MissingAttachedBuffer : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    const bool attaches = call.operation() == mpi::Operation::BufferAttach;
    if (!attaches && call.operation() != mpi::Operation::BufferDetach) return;
    if (call.routine.parameters.front().handle == mpi::HandleKind::Session) return;
    if (call.routine.has(mpi::Role::Comm) && !call.comm) {
      uncertainRanks_.insert(call.rank);
    } else if (attaches) {
      attached_[{call.rank, call.comm}] = sizeAttachedBy(call);
    } else {
      attached_.erase({call.rank, call.comm});
    }
  }

  void onSend(const ranks::Operation& send) override {
    const ranks::Rank& rank = world().rank(send.rank());
    if (send.call->routine.sendMode != mpi::SendMode::Buffered || ranks::handlesFailure(world(), *send.call) ||
        rank.process.hasCalledForeignCode() || uncertainRanks_.contains(send.rank()))
      return;
    auto room = attached_.find({send.rank(), send.call->comm});
    if (room == attached_.end()) room = attached_.find({send.rank(), nullptr});
    if (room == attached_.end()) {
      if (mayBeLost(world().program(), mpi::Operation::BufferAttach)) return;
      complain({.text = rankName(send.rank()) + " has attached no buffer for this send",
                .parties = {send.party()},
                .endsRun = false});
    } else if (room->second && send.buffer->isDefinite() && send.buffer->bytes() >= room->second) {
      complain({.text = rankName(send.rank()) + " has attached " + std::to_string(*room->second) +
                        " bytes, too few for the " + std::to_string(*send.buffer->bytes()) +
                        " of this send and its overhead",
                .parties = {send.party()},
                .endsRun = false});
    }
  }

 private:
  using Size = std::optional<int64_t>;

  /// Empty if it is unknown, or if MPI_BUFFER_AUTOMATIC leaves it to MPI.
  static Size sizeAttachedBy(const Call& call) {
    const size_t last = call.routine.parameters.size() - 1;
    const Value& size = call.arguments[last];
    const bool isAutomatic = ranks::means(call.arguments[last - 1], mpi::Meaning::OtherAddress);
    return !isAutomatic && isDefinite(size) && size.bits > 0 ? Size(size.bits) : std::nullopt;
  }

  /// By rank and communicator, which is null for the process's own buffer.
  std::map<std::pair<int, const ranks::Communicator*>, Size> attached_;
  std::set<int> uncertainRanks_;  ///< They have changed the buffer of a communicator that the run doesn't know.
};

const Registration registration{Rule{
    .id = RuleId::MissingAttachedBuffer,
    .family = Family::Argument,
    .what = "A buffered send for which no buffer, or too small a one, has been attached.",
    .why = "MPI aborts the program.",
    .example = "MPI_Bsend(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);",
    .remedy = "Call MPI_Buffer_attach first, with room for each message and MPI_BSEND_OVERHEAD.",
    .monitor = monitorOf<MissingAttachedBuffer>,
    .fixes = {useStandardSend},
}};

}  // namespace
}  // namespace mpils::rules
