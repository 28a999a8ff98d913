#include "analysis/rules/data/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class OverlappingBlocks : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (!call.routine.has(mpi::Role::RecvDisplacements)) return;
    for (size_t later = 1; later < call.receives.size(); ++later) {
      for (size_t earlier = 0; earlier < later; ++earlier) {
        if (!overlap(call.receives[earlier], call.receives[later])) continue;
        const bool isCertain = call.receives[earlier].isDefinite() && call.receives[later].isDefinite();
        complain({.text = "the displacements " + quoted(call, *call.routine.indexOf(mpi::Role::RecvDisplacements)) +
                          " put block " + std::to_string(later) + " over block " + std::to_string(earlier) + " on " +
                          rankName(call.rank),
                  .parties = {call.party()},
                  .endsRun = false,
                  .isCertain = isCertain});
        return;
      }
    }
  }

 private:
  static bool overlap(const Buffer& left, const Buffer& right) {
    const ranks::Taints taints = left.address.taints | right.address.taints | left.count.taints | right.count.taints;
    if (!ranks::isLive(left.address) || left.address.object != right.address.object || (taints & ranks::taint::guessed))
      return false;
    return shareBytes(left, right);
  }
};

const Registration registration{Rule{
    .id = RuleId::OverlappingBlocks,
    .family = Family::Data,
    .what = "The displacements of a gather or all-to-all put two ranks' blocks on the same elements.",
    .why = "The standard forbids it. One block silently overwrites the other.",
    .example = "int counts[64], starts[64], all[128];\nfor (int p = 0; p < size; p++) counts[p] = 2, starts[p] = p;\n"
               "MPI_Gatherv(pair, 2, MPI_INT, all, counts, starts, MPI_INT, 0, comm);",
    .remedy = "Start each block where the one before it ends. The fix changes results, so it is not marked safe.",
    .monitor = monitorOf<OverlappingBlocks>,
    .fixes = {packDisplacements},
}};

}  // namespace
}  // namespace mpils::rules
