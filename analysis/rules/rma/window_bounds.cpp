#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class WindowBounds : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() == mpi::Operation::WinCreate) checkMemory(call);
    if (!call.routine.has(Role::TargetDisplacement)) return;
    const Buffer target = ranks::targetOf(world(), call);
    const auto hull = target.hull();
    if (!hull || target.bytes() == 0 || !target.isDefinite()) return;
    const ranks::Window::Member& owner = call.window->of(*ranks::peerOf(call, Role::TargetRank));
    const Value size = owner.creator->argument(Role::WindowSize);
    const ranks::ByteRange reach{hull->begin - owner.base.bits, hull->end - owner.base.bits};
    if (!isDefinite(size) || (reach.begin >= 0 && reach.end <= size.bits)) return;
    refuse({rankName(call.rank) + " accesses bytes " + std::to_string(reach.begin) + " to " +
                std::to_string(reach.end - 1) + " of the window of " + rankName(owner.creator->rank) + ", which has " +
                std::to_string(size.bits) + " since " + callAt(*owner.creator, call.site),
            {call.party(), owner.creator->party("the window is created here")}});
  }

 private:
  void checkMemory(const Call& call) const {
    const Value base = call.argument(Role::WindowBase);
    const Value size = call.argument(Role::WindowSize);
    if (!ranks::isLive(base) || !base.isExactAddress() || !isDefinite(size)) return;
    const ranks::Object& object = *base.object;
    if (object.size == ranks::unknownSize || (object.sizeTaints & ranks::taint::assumed) != 0 ||
        base.bits + size.bits <= object.size)
      return;
    refuse({.text = rankName(call.rank) + " exposes " + std::to_string(size.bits) + " bytes of " +
                    quoted(call, *call.routine.indexOf(Role::WindowBase)) + ", which has only " +
                    std::to_string(object.size - base.bits),
            .parties = {call.party()},
            .endsRun = false});
  }
};

const Registration registration{Rule{
    .id = RuleId::WindowBounds,
    .family = Family::Rma,
    .what = "A one-sided operation that reaches outside the window of its target, or a window that is larger than its "
            "memory.",
    .why = "It corrupts memory on the target, or MPI aborts the program.",
    .example = "MPI_Win_create(a, 4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);\n"
               "MPI_Win_fence(0, win);\n"
               "MPI_Put(&n, 1, MPI_INT, 0, 4, 1, MPI_INT, win);",
    .remedy =
        "Displacements count in the units that the target gave when it created the window, and its size is in bytes.",
    .monitor = monitorOf<WindowBounds>,
}};

}  // namespace
}  // namespace mpils::rules
