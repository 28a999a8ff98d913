#include "analysis/ir/walk.h"
#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/excuses.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class CallBeforeInit : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    ranks::Rank& rank = world().rank(call.rank);
    if (call.operation() == mpi::Operation::Init && rank.init) {
      complain({rankName(call.rank) + " initialises MPI again after " + callAt(*rank.init, call.site),
                {call.party(), rank.init->party("MPI is initialised here")}});
    }
    if (rank.init || rank.hasSession || !call.routine.needsInit || isHarmlessAnyTime(call)) return;
    // A library may have initialised it.
    if (rank.process.hasCalledForeignCode() || mayBeLost(world().program(), mpi::Operation::Init)) return;
    // A project's serial main may share files whose MPI code its build switches off.
    if (world().program().mayLackInit()) return;
    complain({rankName(call.rank) + " calls " + call.name() + " before MPI_Init", {call.party()}});
  }
};

const Registration registration{Rule{
    .id = RuleId::CallBeforeInit,
    .family = Family::Lifecycle,
    .what = "An MPI call before MPI_Init, or a second MPI_Init.",
    .why = "MPI aborts the program.",
    .example = "MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
               "MPI_Init(&argc, &argv);",
    .remedy = "Initialise MPI once, before anything that uses it.",
    .monitor = monitorOf<CallBeforeInit>,
    .fixes = {initialiseEarlier},
}};

}  // namespace
}  // namespace mpils::rules
