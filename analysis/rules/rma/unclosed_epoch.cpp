#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class UnclosedEpoch : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() == mpi::Operation::WinFree && call.window) check(call, *call.window);
    if (call.operation() != mpi::Operation::Finalize) return;
    for (const ranks::Window* window : world().rank(call.rank).windows) check(call, *window);
  }

 private:
  void check(const Call& end, const ranks::Window& window) const {
    const ranks::Window::Member& self = window.of(end.rank);
    for (const Call* open : {self.fencedOperation, self.lockAll, self.start, self.post,
                             self.locks.empty() ? nullptr : self.locks.begin()->second}) {
      if (!open || self.isUncertain) continue;
      complain({rankName(end.rank) + " doesn't close the epoch of this " + open->name() + " before " +
                    callAt(end, open->site),
                {open->party(), end.party("the epoch is still open here")}});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::UnclosedEpoch,
    .family = Family::Rma,
    .what = "A window that is freed, or MPI finalized, while an epoch is still open.",
    .why = "The operations of the epoch may never complete; MPI aborts the program.",
    .example = "MPI_Win_fence(0, win);\n"
               "MPI_Put(&n, 1, MPI_INT, 0, rank, 1, MPI_INT, win);\n"
               "MPI_Win_free(&win);",
    .remedy = "Close the epoch with a fence, an unlock, MPI_Win_complete or MPI_Win_wait.",
    .monitor = monitorOf<UnclosedEpoch>,
    .fixes = {closeEpoch},
}};

}  // namespace
}  // namespace mpils::rules
