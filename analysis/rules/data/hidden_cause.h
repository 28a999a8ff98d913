// A rank run may show the symptom of a fault that a flow rule explains, and then only the run's finding is reported.
// The flow rule still knows the cure.
#pragma once

#include <algorithm>

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// A Fixer for the run's rule: the fixes of what `check` finds at one of the fault's calls.
template <auto check, auto propose>
std::vector<Fix> fixHiddenCause(const Context& context, const Detection& symptom) {
  std::vector<Detection> causes;
  check(context, causes);
  const auto isParty = [&](ir::Site site) {
    return site == symptom.site || std::ranges::find(symptom.partners, site) != symptom.partners.end();
  };
  for (const Detection& cause : causes) {
    if (isParty(cause.site) || std::ranges::any_of(cause.partners, isParty)) return propose(context, cause);
  }
  return {};
}

}  // namespace mpils::rules
