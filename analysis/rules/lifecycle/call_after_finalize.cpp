#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/excuses.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class CallAfterFinalize : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    const Call* finalize = world().rank(call.rank).finalize;
    if (!finalize || world().rank(call.rank).hasSession || !call.routine.needsInit || isHarmlessAnyTime(call)) return;
    complain({.text = rankName(call.rank) + " calls " + call.name() + " after " + callAt(*finalize, call.site),
              .parties = {call.party(), finalize->party("MPI is finalized here")},
              .isLocal = true});
  }
};

const Registration registration{Rule{
    .id = RuleId::CallAfterFinalize,
    .family = Family::Lifecycle,
    .what = "An MPI call after MPI_Finalize, for example in the destructor of an object that lives to the end of main.",
    .why = "MPI aborts the program.",
    .example = "MPI_Finalize();\n"
               "MPI_Comm_free(&copy);",
    .remedy = "Finalize last. In C++, end the lifetime of objects that own handles first, with a block around them.",
    .monitor = monitorOf<CallAfterFinalize>,
    .fixes = {finalizeLater},
}};

}  // namespace
}  // namespace mpils::rules
