// Which call may be lost, given a finding. It shows as a lone send or receive, as a wait without a request, or as a
// mismatch of the calls that were to come after it.
#include "analysis/rules/matching/fixes/lost_call.h"

#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/support/parties.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Each costs an analysis to verify.
constexpr size_t mostFixes = 4;
constexpr size_t mostVacancies = 3;

Wanted otherEndOf(RankTable& table, const Detection& detection, const ir::Site& lone, const Side& side) {
  Wanted wanted{.side = &side.opposite(), .lone = lone};
  if (const auto peers = table.peersOf(lone, *ir::argumentOf(*lone.expr, side.peer)))
    wanted.partners = inverseOf(*peers);
  wanted.isComplete = !wanted.partners.empty();
  for (size_t index = 0; !wanted.isComplete && partyAt(detection, index); ++index) {
    const ranks::Party& party = detection.fault->parties[index];
    if (party.site == lone && party.peer >= 0 && detection.fault->rankCount > 1)
      wanted.partners[{*party.peer, detection.fault->rankCount}] = {party.rank};
  }
  const ir::Site other = partyAt(detection, 1);
  if (isMpiCall(other) && other != lone && detection.site == lone &&
      ir::routineOf(*other.expr)->category <= mpi::Category::Request &&
      ir::routineOf(*other.expr)->category != mpi::Category::Environment &&
      detection.fault->parties[1].rank == detection.fault->parties[0].peer)
    wanted.stuck = other;
  return wanted;
}

/// How sure it is that nothing in the function answers the call: by its tag, or failing that by its buffer's name.
int unmatchedEvidenceOf(const Context& context, const ir::Site& call, const Side& side) {
  Values values(context.facts);
  const ir::Function& function = *call.function;
  const ir::Expr& tag = *ir::argumentOf(*call.expr, side.tag);
  const ValueSet tags = values.of(function, tag);
  bool hasTag = false, hasName = false;
  for (const ir::Expr* other : callsOf(function, side.opposite())) {
    const ir::Expr& otherTag = *ir::argumentOf(*other, side.opposite().tag);
    const ValueSet otherTags = values.of(function, otherTag);
    hasTag |= tags && otherTags ? tags == otherTags : ir::isSameExpr(tag, otherTag);
    hasName |= nameOf(context.program, function, *ir::argumentOf(*call.expr, side.buffer)) ==
               nameOf(context.program, function, *ir::argumentOf(*other, side.opposite().buffer));
  }
  return hasTag ? !hasName : 2;
}

/// Of the calls before a wait, the one of that side that is likeliest to lack its other end.
std::optional<Wanted> wantedByWait(const Context& context, const ir::Site& wait, const Side& side) {
  std::vector<const ir::Expr*> calls = callsOf(*wait.function, side);
  // Requests that are named for one end, as `recv_requests` are, don't lack a call of the other.
  const ir::Expr* requests = requestArgumentOf(*wait.expr);
  const std::string name = requests ? nameOf(context.program, *wait.function, *requests) : "";
  const std::string otherName = mirrored(context.program, *wait.function, name, Opposites::Ends);
  const auto postsIntoOther = [&](const ir::Expr* call) {
    return requestArgumentOf(*call) && nameOf(context.program, *wait.function, *requestArgumentOf(*call)) == otherName;
  };
  if (calls.empty() ||
      (otherName != name && std::ranges::any_of(callsOf(*wait.function, side.opposite()), postsIntoOther)))
    return std::nullopt;
  const ir::Expr* lone = std::ranges::max(calls, {}, [&](const ir::Expr* call) {
    const bool isBefore = call->span.begin < wait.expr->span.begin;
    return std::tuple(unmatchedEvidenceOf(context, {wait.function, call}, side) / 2, isBefore,
                      isBefore ? call->span.begin : -call->span.begin);
  });
  return Wanted{.side = &side.opposite(), .lone = {wait.function, lone}, .wait = wait};
}

/// Messages with one tag are taken in order, so the call that is left over may be later than the one that is alone.
ir::Site likelierLoneCall(const Context& context, const ir::Site& blamed, const Side& side) {
  const flow::Cfg& cfg = context.facts.cfg(*blamed.function);
  const auto isAnswered = [&](const ir::Site& call) { return unmatchedEvidenceOf(context, call, side) == 0; };
  if (!isAnswered(blamed)) return blamed;
  for (const ir::Stmt& stmt : cfg.siblingsOf(*cfg.stmtOf(*blamed.expr))) {
    const ir::Site call{blamed.function, edit::soleMpiCall(stmt)};
    if (call && side.isOf(*call.expr) && !isAnswered(call)) return call;
  }
  return blamed;
}

std::vector<Wanted> wantedBy(const Context& context, RankTable& table, const Detection& detection) {
  std::vector<Wanted> all;
  const RuleId rule = detection.finding.rule;
  const bool lacksReceive = rule == RuleId::MissingReceive || rule == RuleId::UnreceivedSend,
             lacksSend = rule == RuleId::MissingSend || rule == RuleId::UnsentReceive;
  std::vector<ir::Site> calls{detection.site};
  if (!lacksReceive && !lacksSend && partyAt(detection, 1) != detection.site) calls.push_back(partyAt(detection, 1));
  for (const Side* side : {&sendingSide, &receivingSide}) {
    if (detection.finding.family == Family::Request) {
      if (auto wanted = wantedByWait(context, detection.site, *side)) all.push_back(std::move(*wanted));
      continue;
    }
    for (const ir::Site& call : calls) {
      if (!isMpiCall(call) || !side->isOf(*call.expr) || (side->isSend() ? lacksSend : lacksReceive)) continue;
      all.push_back(otherEndOf(table, detection, likelierLoneCall(context, call, *side), *side));
    }
  }
  return all;
}

}  // namespace

std::vector<Fix> withLostCalls(const Context& context, const Detection& detection, std::vector<Fix> others) {
  if (!isMpiCall(detection.site) || !edit::Cursor::of(detection.site)) return others;
  RankTable table(context.facts, {std::max(detection.fault ? detection.fault->rankCount : 2, 2), 4, 5});
  const std::vector<Wanted> wanted = wantedBy(context, table, detection);
  std::vector<std::pair<const Wanted*, Vacancy>> vacancies;
  for (const Wanted& each : wanted) {
    const int unmatchedEvidence =
        wanted.size() > 1 ? unmatchedEvidenceOf(context, each.lone, each.side->opposite()) : 0;
    for (Vacancy& vacancy : findVacancies(context.facts, table, each))
      vacancies.emplace_back(&each, std::move(vacancy)).second.evidence += unmatchedEvidence;
  }
  std::ranges::stable_sort(vacancies, std::greater(), [](const auto& each) { return each.second.evidence; });

  std::vector<Fix> plain, doubtful;
  size_t filled = 0;
  for (const auto& [each, vacancy] : vacancies) {
    // A run can refute a wrong guess. Without one, only the best is worth showing.
    const double margin = detection.fault ? 1.5 : 0.5;
    if (filled == mostVacancies || (filled > 0 && vacancy.evidence < vacancies.front().second.evidence - margin)) break;
    const bool isPlain = vacancy.evidence >= strongEvidence;
    if (!isPlain && wanted.size() > 1 && detection.finding.family != Family::Request) break;
    std::vector<Fix> fixes = fillVacancy(context, table, *each, vacancy);
    fixes.resize(std::min({fixes.size(), detection.fault && filled == 0 ? size_t{2} : size_t{1},
                           mostFixes - plain.size() - doubtful.size()}));
    filled += !fixes.empty();
    std::ranges::move(fixes, std::back_inserter(isPlain ? plain : doubtful));
  }
  for (std::vector<Fix>* more : {&others, &doubtful}) {
    for (Fix& fix : *more) {
      if (std::ranges::count(plain, fix.edits, &Fix::edits) == 0) plain.push_back(std::move(fix));
    }
  }
  return plain;
}

std::vector<Fix> restoreLostCall(const Context& context, const Detection& detection) {
  return detection.finding.severity == Severity::Hint ? std::vector<Fix>() : withLostCalls(context, detection, {});
}

}  // namespace mpils::rules
