#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/lacking_uses.h"

namespace mpils::rules {
namespace {

using ir::Site;

void check(const Context& context, std::vector<Detection>& found) {
  std::vector<Site> reportedGuards;
  for (const LackingUse& use : findLackingUses(context)) {
    const Site cause = use.spread.lacking;
    if (ir::routineOf(*cause.expr)) continue;
    // All that one block of the root's sets needs one remedy.
    const Site guard = context.facts.guardOf(cause).condition;
    if (const auto known = std::ranges::find(reportedGuards, guard); known != reportedGuards.end()) {
      found[known - reportedGuards.begin()].partners.push_back(use.use);
      continue;
    }
    reportedGuards.push_back(guard);
    found.push_back({{.severity = Severity::Warning,
                      .message = "Only " + flow::describeRank(use.spread.rank) + " sets '" +
                                 flow::describe(use.spread.lackingRegion) + "' and no broadcast follows, but " +
                                 describeUse(context, use),
                      .related = {{context.program.locate(use.use), "used here by ranks that don't have it"}}},
                     cause,
                     {use.use}});
  }
}

const Registration rule{Rule{
    .id = RuleId::MissingBroadcast,
    .family = Family::Data,
    .what = "A value that one rank reads or sets is used by all ranks, with no broadcast in between.",
    .why = "The other ranks work with an unset variable or a stale default. Values that merely differ on the root, "
           "such as a boundary condition or a remainder, are spared.",
    .example = "int n;\nif (rank == 0) scanf(\"%d\", &n);\nfor (int i = rank; i < n; i += size) sum += f(i);",
    .remedy = "Broadcast it after the root's block. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {insertBroadcast},
}};

}  // namespace
}  // namespace mpils::rules
