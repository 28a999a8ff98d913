#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/lifecycle/leaks.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

bool mayLeak(const ranks::Handle& handle) {
  return !handle.freer && handle.kind != mpi::HandleKind::Message &&
         (!handle.request || handle.request->isPersistent());
}

class LeakedHandle : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() != mpi::Operation::Finalize) return;
    const auto& handles = world().rank(call.rank).handles;
    if (std::ranges::none_of(handles, mayLeak)) return;
    const auto reachable = world().memory(call.rank).reachableHandles();
    std::unordered_map<uint64_t, int> lost;
    for (int64_t index = 0; index < std::ssize(handles); ++index) {
      const ranks::Handle& handle = handles[index];
      if (!mayLeak(handle) || reachable.contains(ranks::firstCreatedHandle + index)) continue;
      // A helper that is called from several places loses one handle at each, which is bounded.
      uint64_t path = ranks::identityOfNode(handle.creator->site.expr);
      for (const ir::Site& caller : handle.creator->callers) path = mix(path, ranks::identityOfNode(caller.expr));
      if (++lost[path] != (handle.kind == mpi::HandleKind::Window ? 1 : 2)) continue;
      complain({.text = rankName(call.rank) + " loses the " + nameOf(handle.kind) +
                        " that it creates here without freeing it" +
                        (handle.kind == mpi::HandleKind::Window ? "" : ", each time anew"),
                .parties = {handle.creator->party()},
                .endsRun = false,
                .isCertain = false});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::LeakedHandle,
    .family = Family::Lifecycle,
    .what = "A call that creates communicators, datatypes, groups, operators or persistent requests again and again "
            "without their being freed, or a window that is lost.",
    .why = "Libraries run out of them; MPICH, for one, has about two thousand communicators. A handle that is created "
           "once and kept until MPI_Finalize is harmless, and is not reported.",
    .example = "for (int step = 0; step < 100; step++) MPI_Comm_dup(MPI_COMM_WORLD, &copy);",
    .remedy = "Free the handle after its last use, or create it once.",
    .check = findLeaks,
    .monitor = monitorOf<LeakedHandle>,
    .fixes = {insertFree},
}};

}  // namespace
}  // namespace mpils::rules
