#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/lacking/uses.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using ir::Site;

void check(const Context& context, std::vector<Detection>& found) {
  std::vector<Site> blocks;
  for (const LackingUse& use : lackingUsesOf(context.facts)) {
    const Cause& cause = use.cause;
    if (!cause.test) continue;
    // All that one block of the root's sets needs one remedy.
    if (const auto known = std::ranges::find(blocks, cause.test); known != blocks.end()) {
      found[known - blocks.begin()].partners.push_back(use.use);
      continue;
    }
    blocks.push_back(cause.test);
    std::string message = "Only " + flow::describeRank(context.facts.guardOf(cause.site).rank) + " sets '" +
                          flow::describe(cause.region) + "'";
    if (use.siblings.empty()) {
      message += " and no broadcast follows, but ";
    } else {
      const Sibling& last = use.siblings.back();
      message += ". It is not broadcast as '" + flow::describe(last.region) + "' is on " +
                 lineOf(context, context.program.locate(last.call), cause.site) + ", but ";
    }
    Detection& detection =
        report(found, cause.site, Severity::Warning, message + describeUse(context, use, cause.site));
    detection.partners = {use.use};
    detection.finding.related = {{context.program.locate(use.use), "used here by ranks that don't have it"}};
  }
}

const Registration rule{Rule{
    .id = RuleId::MissingBroadcast,
    .family = Family::Data,
    .what = "A value that one rank reads or sets is used by all ranks, with no broadcast in between.",
    .why = "The other ranks work with an unset variable or a stale default. Values that merely differ on the root, "
           "such as a boundary condition or a remainder, are spared.",
    .example = "int n;\nif (rank == 0) scanf(\"%d\", &n);\nfor (int i = rank; i < n; i += size) sum += f(i);",
    .remedy =
        "Broadcast it after the root's block, as its siblings are. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {broadcastLikeSiblings, insertBroadcast},
}};

}  // namespace
}  // namespace mpils::rules
