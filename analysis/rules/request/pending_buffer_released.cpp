#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/fixes.h"

namespace mpils::rules {
namespace {

class PendingBufferReleased : public ranks::Monitor {
 public:
  void onRelease(int rank, ir::Site site, const ranks::Object& object) override {
    // Compilers keep a block's variables until the function returns, and one-sided code commonly relies on it.
    const bool isBlockEnd = object.storage == ranks::Storage::Stack && !world().rank(rank).process.isReturning();
    for (const ranks::Hold& hold : world().rank(rank).holds) {
      if (hold.buffer->address.object != &object || (isBlockEnd && hold.call->window)) continue;
      if (hold.request && world().memory(rank).hasEscaped(hold.request->handle)) continue;
      const Call& start = *hold.call;
      const bool isFreed = site && site.expr->kind != ir::ExprKind::Local;
      if (isFreed) {
        complain({.text = rankName(rank) + " frees " + nameOf(object) + " while " + callAt(start, site) +
                          " may still be using it",
                  .parties = {{rank, site}, start.party("the operation starts here")},
                  .endsRun = false});
      } else {
        complain({.text = nameOf(object) + " goes out of scope on " + rankName(rank) + " before this " + start.name() +
                          " is complete",
                  .parties = {start.party()},
                  .endsRun = false});
      }
      return;
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::PendingBufferReleased,
    .family = Family::Request,
    .what = "A buffer that is freed or goes out of scope while an operation still uses it.",
    .why = "MPI goes on reading or writing memory that now holds something else.",
    .example = "MPI_Isend(packed, n, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request);\n"
               "free(packed);\n"
               "MPI_Wait(&request, MPI_STATUS_IGNORE);",
    .remedy = "Complete the operation first, or keep the buffer alive as long as the request.",
    .monitor = monitorOf<PendingBufferReleased>,
    .basis = ranks::Basis::Rank,
    .fixes = {waitBeforeUse, endOtherExchange},
}};

}  // namespace
}  // namespace mpils::rules
