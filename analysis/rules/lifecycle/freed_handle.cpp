#include "analysis/ranks/world/arguments.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class FreedHandle : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    for (size_t index = 0; index < call.routine.parameters.size(); ++index) {
      const mpi::Parameter& parameter = call.routine.parameters[index];
      if (parameter.handle == mpi::HandleKind::None || parameter.handle == mpi::HandleKind::Request ||
          parameter.isArray || parameter.direction == mpi::Direction::Out || !call.isSignificant(index))
        continue;
      const ranks::Handle* handle = world().find(call.rank, ranks::valueAt(world(), call, index), parameter.handle);
      if (!handle || !handle->freer) continue;
      complain({rankName(call.rank) + " uses the " + nameOf(parameter.handle) + " " + quoted(call, index) + " after " +
                    callAt(*handle->freer, call.site),
                {call.party(), handle->freer->party("it is freed here")}});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::FreedHandle,
    .family = Family::Lifecycle,
    .what = "A communicator, datatype, operator, group or window that is used through a copy after it was freed.",
    .why = "MPI aborts the program, or uses whichever object has taken over the handle.",
    .example = "MPI_Comm kept = copy;\n"
               "MPI_Comm_free(&copy);\n"
               "MPI_Barrier(kept);",
    .remedy = "Free the handle after its last use, and only once.",
    .monitor = monitorOf<FreedHandle>,
    .basis = ranks::Basis::Rank,
}};

}  // namespace
}  // namespace mpils::rules
