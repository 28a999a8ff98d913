#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

std::optional<std::string> missingOpener(const Call& call, const ranks::Window::Member& self,
                                         std::optional<int> target) {
  using enum mpi::Operation;
  const bool holdsLock = target ? self.locks.contains(call.comm->memberOf(*target)) : !self.locks.empty();
  const bool isPassive = holdsLock || self.lockAll;
  const auto unless = [](bool isOpen, const char* opener) {
    return isOpen ? std::nullopt : std::optional<std::string>(opener);
  };
  switch (call.operation()) {
    case WinUnlock: return unless(holdsLock, "MPI_Win_lock");
    case WinUnlockAll: return unless(self.lockAll, "MPI_Win_lock_all");
    case WinFlush:
    case WinFlushLocal: return unless(isPassive, "a lock");
    case WinComplete: return unless(self.start, "MPI_Win_start");
    case WinWait:
    case WinTest: return unless(self.post, "MPI_Win_post");
    default: break;
  }
  if (call.operation() < Put) return std::nullopt;
  const bool isInGroup = self.start && (!target || std::ranges::count(self.accessGroup, *target) > 0);
  const bool isFenced = self.fence && !self.start && self.locks.empty();
  return unless(isPassive || isInGroup || isFenced, "MPI_Win_fence, a lock or MPI_Win_start");
}

class MissingEpoch : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (!call.window || call.window->of(call.rank).isUncertain) return;
    const auto target = call.routine.has(Role::TargetRank) ? ranks::peerOf(call, Role::TargetRank) : std::nullopt;
    if (target == ranks::noRank) return;
    const auto needed = missingOpener(call, call.window->of(call.rank), target);
    if (!needed) return;
    refuse({rankName(call.rank) + " calls " + call.name() + (target ? " for " + rankName(*target) : "") +
                " without an epoch opened by " + *needed,
            {call.party()}});
  }
};

const Registration registration{Rule{
    .id = RuleId::MissingEpoch,
    .family = Family::Rma,
    .what = "A one-sided operation outside any access epoch for its target, or a call that closes or flushes an epoch "
            "which is not open.",
    .why = "MPI aborts the program, or the data moves at no defined time.",
    .example = "MPI_Win_create(a, sizeof a, sizeof a[0], MPI_INFO_NULL, MPI_COMM_WORLD, &win);\n"
               "MPI_Put(&n, 1, MPI_INT, 0, rank, 1, MPI_INT, win);",
    .remedy = "Put the operations between two fences, between a lock and an unlock, or between MPI_Win_start and "
              "MPI_Win_complete.",
    .monitor = monitorOf<MissingEpoch>,
    .fixes = {openEpoch},
}};

}  // namespace
}  // namespace mpils::rules
