#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class OperatorMismatch : public ranks::Monitor {
 public:
  void onJoin(const Call& earlier, const Call& later) override {
    const mpi::Constant* first = ranks::specialOf(earlier.argument(Role::Op));
    const mpi::Constant* second = ranks::specialOf(later.argument(Role::Op));
    if (earlier.operation() != later.operation() || !first || !second || first == second) return;
    complain({rankName(later.rank) + " reduces with " + std::string(second->name) + ", but " + rankName(earlier.rank) +
                  " with " + std::string(first->name) + " on " + lineOf(earlier.site, later.site),
              {later.party(), earlier.party(rankName(earlier.rank) + " gives another operator here")}});
  }
};

const Registration registration{Rule{
    .id = RuleId::OperatorMismatch,
    .family = Family::Collective,
    .what = "A reduction whose ranks give different operators.",
    .why = "The result depends on which ranks the library lets do the combining.",
    .example = "MPI_Allreduce(&n, &total, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD);",
    .remedy = "Give every rank the same operator.",
    .monitor = monitorOf<OperatorMismatch>,
    .fixes = {agreeOnOperator},
}};

}  // namespace
}  // namespace mpils::rules
