#include "analysis/rules/rule.h"

#include <algorithm>

#include "analysis/base/assert.h"

namespace mpils::rules {
namespace {

std::vector<Rule>& registry() {
  static std::vector<Rule> rules;
  return rules;
}

}  // namespace

Registration::Registration(const Rule& rule) {
  registry().insert(std::ranges::upper_bound(registry(), rule.id, {}, &Rule::id), rule);
}

std::span<const Rule> allRules() { return registry(); }

const Rule& ruleOf(RuleId id) {
  const auto found = std::ranges::find(registry(), id, &Rule::id);
  MPILS_ASSERT(found != registry().end());
  return *found;
}

std::vector<Detection> detect(const Rule& rule, const Context& context) {
  std::vector<Detection> found;
  rule.check(context, found);
  for (Detection& detection : found) {
    detection.finding.rule = rule.id;
    detection.finding.family = rule.family;
    if (detection.finding.location.path.empty()) detection.finding.location = context.program.locate(detection.site);
  }
  return found;
}

std::vector<Fix> proposeFixes(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  for (const Fixer propose : ruleOf(detection.finding.rule).fixes) {
    if (propose) std::ranges::move(propose(context, detection), std::back_inserter(fixes));
  }
  return fixes;
}

}  // namespace mpils::rules
