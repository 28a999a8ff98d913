#include "analysis/rules/function_faults.h"

#include <algorithm>

#include "analysis/rules/matching/message_ends.h"
#include "analysis/rules/proof/threads.h"
#include "analysis/rules/support/evidence.h"

namespace mpils::rules {
namespace {

/// Whether some caller chooses between it and other communication, or calls it on some ranks only.
bool isCalledOnSomeRanks(const flow::Facts& facts, const ir::Function& function) {
  EvidenceFinder evidence(facts);
  return std::ranges::any_of(facts.callersOf(function), [&](const ir::Site& call) {
    const flow::GuardKind guard = facts.guardOf(call).kind;
    if (guard != flow::GuardKind::Unknown) return guard != flow::GuardKind::AllRanks;
    const flow::Cfg& cfg = facts.cfg(*call.function);
    for (const ir::Stmt* stmt = cfg.stmtOf(*call.expr); stmt; stmt = cfg.parentOf(*stmt)) {
      if (stmt->kind == ir::StmtKind::If && evidence.divisionAt(*call.function, cfg.nodeOf(*stmt)).mayDiffer)
        return true;
    }
    return false;
  });
}

}  // namespace

bool holdsInContext(const flow::Facts& facts, const ranks::Fault& fault) {
  Values values(facts);
  Concurrency concurrency(facts);
  const auto isExcused = [&](const ranks::Party& party) {
    std::vector<ir::Site> sites = party.callers;
    if (party.site) sites.push_back(party.site);
    return std::ranges::any_of(sites, [&](const ir::Site& site) {
      const ir::Stmt* stmt = facts.cfg(*site.function).stmtOf(*site.expr);
      return (stmt && !values.mayRun(*site.function, *stmt)) ||
             (ruleOf(fault.rule).basis != ranks::Basis::Call && concurrency.isConcurrent(site));
    });
  };
  if (std::ranges::any_of(fault.parties, isExcused)) return false;
  if (!fault.start) return true;
  const bool lacksCounterpart =
      fault.rule != RuleId::Deadlock && fault.rule != RuleId::TypeMismatch && fault.rule != RuleId::MessageTruncation;
  return !isCalledOnSomeRanks(facts, *fault.start) &&
         (!lacksCounterpart ||
          messagePairsOf(facts).selfContained.contains({fault.parties.front().site.expr, fault.start}));
}

}  // namespace mpils::rules
