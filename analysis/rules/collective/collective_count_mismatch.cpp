#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

class CollectiveCountMismatch : public ranks::Monitor {
 public:
  void onFlow(const Call& from, const Buffer& sent, const Call& to, const Buffer& received) override {
    if (!sent.bytes() || !received.bytes()) return;
    const ranks::Taints taints = sent.count.taints | received.count.taints | sent.type->taints | received.type->taints;
    if ((taints & ranks::taint::guessed) != 0) return;
    std::string gives = ranks::describeData(*sent.type, sent.count.bits);
    std::string expects = ranks::describeData(*received.type, received.count.bits);
    if (sent.bytes() == received.bytes()) {
      const auto clash = ranks::findClash(*sent.type, sent.count.bits, *received.type, received.count.bits);
      if (!clash) return;
      gives = clash->sent->name;
      expects = clash->expected->name;
    }
    std::string text = rankName(to.rank) + " expects " + expects + " from " +
                       (from.rank == to.rank ? "itself" : rankName(from.rank)) + ", which sends " + gives;
    if (from.site != to.site) text += " on " + lineOf(from.site, to.site);
    complain({text, {to.party(), from.party(rankName(from.rank) + " sends here")}});
  }
};

const Registration registration{Rule{
    .id = RuleId::CollectiveCountMismatch,
    .family = Family::Collective,
    .what = "A collective in which what one rank sends differs in length or type from what another expects.",
    .why = "Unlike a receive, a collective needs the exact amount. The program aborts, hangs or reads garbage.",
    .example = "MPI_Gather(&n, 1, MPI_INT, all, size, MPI_INT, 0, MPI_COMM_WORLD);",
    .remedy = "Make counts and datatypes agree. The receive count of a gather is per rank, not the total.",
    .monitor = monitorOf<CollectiveCountMismatch>,
    .fixes = {agreeOnCollectiveCount},
}};

}  // namespace
}  // namespace mpils::rules
