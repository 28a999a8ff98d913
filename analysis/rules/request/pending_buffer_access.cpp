#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/fixes.h"

namespace mpils::rules {
namespace {

class PendingBufferAccess : public ranks::Monitor {
 public:
  void onAccess(int rank, const ranks::Access& access, const Call* call) override {
    const ranks::ByteRange touched{access.address.bits, access.address.bits + access.bytes};
    for (const ranks::Hold& hold : world().rank(rank).holds) {
      const Buffer& held = *hold.buffer;
      if (held.address.object != access.address.object || held.address.object->isWild ||
          (!access.isWrite && !held.isWritten))
        continue;
      if (!ranks::overlap(hold.ranges, {touched}) ||
          (hold.request && world().memory(rank).hasEscaped(hold.request->handle)))
        continue;
      const bool isSamePlace = held.address.bits == access.address.bits;
      if (((held.address.taints | access.address.taints) & (ranks::taint::guessed | ranks::taint::assumed)) != 0 ||
          (!held.isDefinite() && !isSamePlace))
        continue;
      const ranks::Party party =
          call ? call->party() : ranks::Party{rank, access.site, world().rank(rank).process.callers()};
      complain({.text = rankName(rank) + (access.isWrite ? " writes " : " reads ") + nameOf(*held.address.object) +
                        " while " + callAt(*hold.call, access.site) + " may still be " +
                        (held.isWritten ? "writing" : "reading") + " it",
                .parties = {party, hold.call->party("the operation starts here")},
                .endsRun = false});
      return;
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::PendingBufferAccess,
    .family = Family::Request,
    .what = "A buffer that is written while an operation still sends it, or touched while one still receives into it.",
    .why = "The result depends on timing and message size. One-sided operations own their buffers until the epoch is "
           "closed or flushed.",
    .example = "MPI_Irecv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);\n"
               "total += n;\n"
               "MPI_Wait(&request, MPI_STATUS_IGNORE);",
    .remedy = "Complete the operation first, or use another buffer.",
    .monitor = monitorOf<PendingBufferAccess>,
    .basis = ranks::Basis::Rank,
    .fixes = {fenceBeforeUse, waitBeforeUse, endOtherExchange},
}};

}  // namespace
}  // namespace mpils::rules
