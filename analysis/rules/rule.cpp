#include "analysis/rules/rule.h"

#include <algorithm>

namespace mpils::rules {
namespace {

template <class Entry>
std::vector<Entry>& registry() {
  static std::vector<Entry> entries;
  return entries;
}

}  // namespace

Registration::Registration(const Rule& rule) {
  auto& rules = registry<Rule>();
  rules.insert(std::ranges::upper_bound(rules, rule.name, {}, &Rule::name), rule);
}

Registration::Registration(const Fixer& fixer) { registry<Fixer>().push_back(fixer); }

std::span<const Rule> allRules() { return registry<Rule>(); }

const Rule* findRule(std::string_view name) {
  const auto& rules = registry<Rule>();
  const auto found = std::ranges::find(rules, name, &Rule::name);
  return found == rules.end() ? nullptr : &*found;
}

std::vector<Detection> detect(const Rule& rule, const Context& context) {
  std::vector<Detection> found;
  rule.check(context, found);
  for (Detection& detection : found) {
    detection.finding.rule = rule.name;
    detection.finding.family = rule.family;
    if (detection.finding.location.path.empty()) detection.finding.location = detection.site.location();
  }
  return found;
}

std::vector<Fix> proposeFixes(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  for (const Fixer& fixer : registry<Fixer>()) {
    if (fixer.rule != detection.finding.rule) continue;
    std::ranges::move(fixer.propose(context, detection), std::back_inserter(fixes));
  }
  return fixes;
}

}  // namespace mpils::rules
