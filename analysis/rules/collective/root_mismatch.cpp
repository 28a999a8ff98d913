#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class RootMismatch : public ranks::Monitor {
 public:
  void onJoin(const Call& earlier, const Call& later) override {
    const Value first = earlier.argument(Role::Root);
    const Value second = later.argument(Role::Root);
    if (earlier.operation() != later.operation() || !first.isInteger() || !second.isInteger() ||
        first.bits == second.bits)
      return;
    if (later.comm->isInter() || ((first.taints | second.taints) & ranks::taint::guessed) != 0) return;
    complain({rankName(later.rank) + " names root " + std::to_string(second.bits) + ", but " + rankName(earlier.rank) +
                  " names root " + std::to_string(first.bits) + " on " + lineOf(earlier.site, later.site),
              {later.party(), earlier.party(rankName(earlier.rank) + " names another root here")}});
  }
};

const Registration registration{Rule{
    .id = RuleId::RootMismatch,
    .family = Family::Collective,
    .what = "A rooted collective whose ranks name different roots.",
    .why = "The program hangs, or data goes to the wrong rank.",
    .example = "MPI_Bcast(&n, 1, MPI_INT, rank, MPI_COMM_WORLD);",
    .remedy = "Give every rank the same root.",
    .monitor = monitorOf<RootMismatch>,
    .fixes = {agreeOnRoot, useCommonRoot},
}};

}  // namespace
}  // namespace mpils::rules
