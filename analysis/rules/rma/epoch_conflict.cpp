#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

const Call* conflictingEpoch(const Call& call, const ranks::Window::Member& self) {
  using enum mpi::Operation;
  const Call* anyLock = self.locks.empty() ? self.lockAll : self.locks.begin()->second;
  // A fence begins an epoch only if an operation follows it.
  const Call* active = self.start ? self.start : self.fencedOperation ? self.fence : nullptr;
  switch (call.operation()) {
    case WinFence: return anyLock ? anyLock : self.start ? self.start : self.post;
    case WinPost: return self.post;
    case WinStart:
    case WinLockAll: return anyLock ? anyLock : active;
    case WinLock: {
      const auto target = ranks::peerOf(call, Role::TargetRank);
      const auto same = target >= 0 ? self.locks.find(call.comm->memberOf(*target)) : self.locks.end();
      return same != self.locks.end() ? same->second : self.lockAll ? self.lockAll : active;
    }
    default: return nullptr;
  }
}

class EpochConflict : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (!call.window || call.window->of(call.rank).isUncertain) return;
    const ranks::Window::Member& self = call.window->of(call.rank);
    if (const Call* open = conflictingEpoch(call, self)) {
      refuse({rankName(call.rank) + " calls " + call.name() + " while the epoch of " + callAt(*open, call.site) +
                  " is still open",
              {call.party(), open->party("the other epoch begins here")}});
    }
    const int64_t noPrecede = mpi::findConstant("MPI_MODE_NOPRECEDE")->value;
    if (call.operation() == mpi::Operation::WinFence && self.fencedOperation &&
        (call.integer(Role::Assertion).value_or(0) & noPrecede) != 0) {
      refuse({rankName(call.rank) + " asserts MPI_MODE_NOPRECEDE, but this fence has to complete " +
                  callAt(*self.fencedOperation, call.site),
              {call.party(), self.fencedOperation->party("this operation precedes the fence")}});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::EpochConflict,
    .family = Family::Rma,
    .what =
        "An epoch that is opened while another on the same window is still open, or a fence whose assertion is false.",
    .why = "Epochs on a window must not overlap. MPI aborts the program or hangs.",
    .example = "MPI_Win_lock_all(0, win);\n"
               "MPI_Win_fence(0, win);",
    .remedy = "Close the first epoch before opening the next, and keep to one kind of synchronisation at a time.",
    .monitor = monitorOf<EpochConflict>,
}};

}  // namespace
}  // namespace mpils::rules
