#include "analysis/ranks/world/world.h"
#include "analysis/rules/lifecycle/excuses.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/lifecycle/never_committed.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class UncommittedDatatype : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.sends.empty() && call.receives.empty()) return;
    for (const Role role : {Role::SendType, Role::RecvType, Role::Datatype, Role::TargetType}) {
      const ranks::Handle* handle = world().find(call.rank, call.argument(role), mpi::HandleKind::Datatype);
      if (!handle || handle->isCommitted || !call.isSignificant(*call.routine.indexOf(role))) continue;
      if (world().memory(call.rank).hasEscaped(call.argument(role).bits) ||
          mayBeLost(world().program(), mpi::Operation::TypeCommit))
        continue;
      refuse({.text = rankName(call.rank) + " uses " + quoted(call, *call.routine.indexOf(role)) + " from " +
                      callAt(*handle->creator, call.site) + " without having committed it",
              .parties = {call.party(), handle->creator->party("the datatype is constructed here")},
              .endsRun = false});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::UncommittedDatatype,
    .family = Family::Lifecycle,
    .what = "A derived datatype that is used to move data before MPI_Type_commit.",
    .why = "MPI aborts the program.",
    .example = "MPI_Type_contiguous(3, MPI_DOUBLE, &point);\n"
               "MPI_Bcast(xyz, 1, point, 0, MPI_COMM_WORLD);",
    .remedy = "Commit the datatype after constructing it.",
    .check = findNeverCommitted,
    .monitor = monitorOf<UncommittedDatatype>,
    .basis = ranks::Basis::Rank,
    .fixes = {insertCommit},
}};

}  // namespace
}  // namespace mpils::rules
