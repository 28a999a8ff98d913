#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class WindowMemoryReleased : public ranks::Monitor {
 public:
  void onRelease(int rank, ir::Site site, const ranks::Object& object) override {
    // Compilers keep a block's variables until the function returns.
    const bool isBlockEnd = site && site.expr->kind == ir::ExprKind::Local && !world().rank(rank).process.isReturning();
    if (world().rank(rank).finalize || isBlockEnd) return;
    for (const ranks::Window* window : world().rank(rank).windows) {
      const Call& creator = *window->of(rank).creator;
      if (window->of(rank).base.object != &object || creator.argument(Role::WindowSize).is(0)) continue;
      if (site && site.expr->kind != ir::ExprKind::Local) {
        complain(
            {.text = rankName(rank) + " frees memory that the window of " + callAt(creator, site) + " still exposes",
             .parties = {{rank, site}, creator.party("the window is created here")},
             .endsRun = false});
      } else {
        complain({.text = nameOf(object) + " goes out of scope on " + rankName(rank) + " before this window is freed",
                  .parties = {creator.party()},
                  .endsRun = false});
      }
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::WindowMemoryReleased,
    .family = Family::Rma,
    .what = "Memory that is freed or goes out of scope while a window still exposes it.",
    .why = "Other ranks can go on reading and writing memory that now holds something else.",
    .example = "free(a);\n"
               "MPI_Win_free(&win);",
    .remedy = "Free the window first.",
    .monitor = monitorOf<WindowMemoryReleased>,
}};

}  // namespace
}  // namespace mpils::rules
