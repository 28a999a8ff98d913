#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using ranks::WindowAccess;

bool conflict(const WindowAccess& left, const WindowAccess& right) {
  if ((!left.isWrite && !right.isWrite) || !ranks::overlap(left.ranges, right.ranges)) return false;
  if (!left.atomicType || !right.atomicType) return true;
  const bool areAligned = (left.ranges.front().begin - right.ranges.front().begin) % left.atomicType->bytes == 0;
  return !areAligned || !ranks::areAlike(*left.atomicType, *right.atomicType);
}

std::string describe(const WindowAccess& access) {
  return (access.call      ? access.call->name()
          : access.isWrite ? "the write"
                           : "the read") +
         " by " + rankName(access.party.rank);
}

class WindowRace : public ranks::Monitor {
 public:
  void onWindowAccess(const ranks::Window::Member& target, const WindowAccess& access) override {
    const ranks::Clock& now = world().rank(access.party.rank).clock;
    for (const WindowAccess& earlier : target.accesses) {
      if (earlier.precedes(now) || !conflict(earlier, access)) continue;
      const ir::Site site = access.party.site;
      ranks::Party other = earlier.party;
      other.note = "the other access is here";
      complain({.text = describe(access) + " races with " + describe(earlier) + " on " +
                        lineOf(earlier.party.site, site) + ", in the window of " + rankName(target.creator->rank),
                .parties = {access.party, other},
                .endsRun = false});
      return;
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::WindowRace,
    .family = Family::Rma,
    .what = "Two accesses to the same window memory, at least one of them a write, that no synchronisation orders.",
    .why = "The outcome is undefined. Accumulations may run together if they use the same basic datatype on the same "
           "elements.",
    .example = "MPI_Win_fence(0, win);\n"
               "MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, win);\n"
               "MPI_Win_fence(0, win);",
    .remedy = "Separate the accesses by a fence, by a flush or unlock followed by a barrier or message, or by "
              "exclusive locks; or use MPI_Accumulate for both.",
    .monitor = monitorOf<WindowRace>,
}};

}  // namespace
}  // namespace mpils::rules
