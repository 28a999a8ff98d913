#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/fixes.h"
#include "analysis/rules/request/slots.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class EmptyWait : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() < mpi::Operation::Wait || call.operation() > mpi::Operation::Parrived) return;
    if ((call.argument(Role::RequestCount).taints & ranks::taint::guessed) != 0) return;
    const ranks::NamedRequests named = ranks::requestsOf(world(), call);
    const bool isArray = call.routine.has(Role::Requests);
    for (size_t slot = 0; slot < named.handles.size(); ++slot) {
      const auto flaw = flawOf(call, named.handles[slot], named.requests[slot]);
      if (!flaw) continue;
      const size_t position = slot + (isFortran(call.site.function->language) ? 1 : 0);
      const std::string argument = quoted(call, *call.routine.indexOf(isArray ? Role::Requests : Role::Request));
      refuse({.text = (isArray ? "element " + std::to_string(position) + " of " : "") + argument + " " + *flaw +
                      " on " + rankName(call.rank),
              .parties = {call.party()},
              .isLocal = true});
      return;
    }
  }

 private:
  std::optional<std::string> flawOf(const Call& call, const Value& value, const ranks::Request* request) const {
    if (value.isUndefined()) return "has not been set by any call";
    if (request) {
      const bool isIdle = !request->starter && call.operation() == mpi::Operation::Wait &&
                          !world().memory(call.rank).hasEscaped(request->handle);
      return isIdle && hasUnstartedMessage(*request) ? std::optional("is persistent and has not been started")
                                                     : std::nullopt;
    }
    if (!isDefinite(value)) return std::nullopt;
    if (const ranks::Handle* stale = world().find(call.rank, value, mpi::HandleKind::Request)) {
      return "was already completed or freed by " + callAt(*stale->freer, call.site);
    }
    if (!ranks::means(value, mpi::Meaning::NullHandle)) return "is not a request";
    const bool acceptsNull =
        call.operation() <= mpi::Operation::TestSome || call.operation() == mpi::Operation::RequestGetStatus;
    return acceptsNull ? std::nullopt : std::optional("is MPI_REQUEST_NULL");
  }

  /// Waiting for an inactive request is allowed, so it is a fault only if a peer is counting on it.
  bool hasUnstartedMessage(const ranks::Request& request) const {
    const Call& creator = *request.creator;
    const bool isSend = creator.routine.has(Role::Destination);
    const auto peer = ranks::peerOf(creator, isSend ? Role::Destination : Role::Source);
    if (!peer || *peer < 0) return false;
    const auto& waiting = isSend ? world().rank(*peer).unmatchedReceives : world().rank(creator.rank).unmatchedSends;
    return std::ranges::any_of(waiting, [&](const ranks::Operation* other) {
      return other->rank() == *peer && other->peer == creator.rank && other->call->comm == creator.comm &&
             ranks::sameValue(other->tag, creator.argument(isSend ? Role::SendTag : Role::RecvTag));
    });
  }
};

const Registration registration{Rule{
    .id = RuleId::EmptyWait,
    .family = Family::Request,
    .what = "A wait or test on a request that no call has set, that is already complete through a copy, or that is "
            "persistent and was never started.",
    .why = "An unset request crashes MPI. An unstarted one completes at once, without any data having moved.",
    .example = "MPI_Request request;\n"
               "if (rank > 0) MPI_Irecv(&n, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, &request);\n"
               "MPI_Wait(&request, MPI_STATUS_IGNORE);",
    .remedy = "Start the operation, or set the request to MPI_REQUEST_NULL on the ranks that have none.",
    .check = findUnsetSlots,
    .monitor = monitorOf<EmptyWait>,
    .basis = ranks::Basis::Rank,
    .fixes = {restoreLostCall, startAsNull},
}};

}  // namespace
}  // namespace mpils::rules
