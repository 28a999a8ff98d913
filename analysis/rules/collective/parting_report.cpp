// Words a parting, with the evidence that ranks differ.
#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/rules/collective/partings.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using Kind = Evidence::Kind;

std::string callOn(const Context& context, ir::Site call, ir::Site reader) {
  return "the " + routineName(*call.expr) + " on " + lineOf(context, context.program.locate(call), reader);
}

std::string describeByRank(const Context& context, const Parting& parting) {
  const ir::Site site = parting.collective.front();
  const std::string who = parting.isAfterFailure ? "One rank may return without calling "
                          : parting.isOneRank    ? "Only one rank calls "
                          : parting.isAllButOne  ? "One rank doesn't call "
                                                 : "Only some ranks call ";
  const ir::Function* helper = parting.collective.size() > 1 ? parting.collective[1].function : nullptr;
  const std::string what = helper ? "`" + helper->displayName.str() + "`" : "this " + routineName(*site.expr);
  const std::string why = ", because of " + ir::quote(context.program, parting.test) + " on " +
                          lineOf(context, context.program.locate(parting.test), site);
  if (!parting.instead.empty())
    return who + what + why + "; the others call " + callOn(context, parting.instead.back(), site);
  return who + what + why + ", but " + (helper ? callOn(context, parting.collective.back(), site) + " in it" : "it") +
         " needs all ranks of its communicator";
}

std::string describeByData(const Context& context, const Parting& parting) {
  const Evidence& evidence = parting.evidence;
  std::string subject = "Each rank reads its own clock";
  if (evidence.kind == Kind::Belief)
    subject = ir::quote(context.program, evidence.subject) + " is each rank's own, as " +
              callOn(context, evidence.source, parting.test) + " shows";
  if (evidence.kind == Kind::Share)
    subject = ir::quote(context.program, evidence.subject) + " follows from the rank on " +
              lineOf(context, context.program.locate(evidence.source), parting.test);
  return subject + ", so some ranks may go on to " + callOn(context, parting.collective.back(), parting.test) +
         " and wait for others that don't";
}

/// Runs that have ended with nothing in doubt have seen the ranks meet there.
bool isRefutedByRuns(const ranks::Report& runs, const Parting& parting) {
  return !parting.isAfterFailure && !runs.finishedRankCounts.empty() && runs.notes.empty() &&
         parting.collective.size() == 1 && runs.judged.contains(parting.collective.back().expr);
}

}  // namespace

void reportPartings(const Context& context, bool byRank, std::vector<Detection>& found) {
  for (const Parting& parting : partingsOf(context.facts).faults) {
    if ((parting.evidence.kind == Kind::Rank) != byRank || (byRank && isRefutedByRuns(context.runs, parting))) continue;
    const auto isInSameFunction = [&](const Detection& each) { return each.site.function == parting.test.function; };
    if (!byRank && std::ranges::any_of(found, isInSameFunction)) continue;
    Detection& detection = report(found, byRank ? parting.collective.front() : parting.test, Severity::Warning,
                                  byRank ? describeByRank(context, parting) : describeByData(context, parting));
    detection.partners = {parting.collective.back()};
    const auto relate = [&](ir::Site site, const char* note) {
      if (site != detection.site) detection.finding.related.push_back({context.program.locate(site), note});
    };
    relate(parting.test, "the ranks part here");
    relate(parting.collective.front(), "only some ranks come here");
    if (parting.collective.size() > 1) relate(parting.collective.back(), "every rank has to call this");
    relate(parting.evidence.source, byRank ? "the rank comes from here" : "this shows that ranks differ");
  }
}

}  // namespace mpils::rules
