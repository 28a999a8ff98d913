// Reads a rank run's fault in terms of the source.
#pragma once

#include <vector>

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// Where the party at `index` stands, or an empty site.
inline ir::Site partyAt(const Detection& detection, size_t index) {
  return detection.fault && index < detection.fault->parties.size() ? detection.fault->parties[index].site : ir::Site();
}

/// The party's own site and the calls that led there, innermost first.
inline std::vector<ir::Site> stackOf(const Detection& detection, size_t index) {
  if (!partyAt(detection, index)) return {};
  const ranks::Party& party = detection.fault->parties[index];
  std::vector<ir::Site> stack{party.site};
  stack.insert(stack.end(), party.callers.rbegin(), party.callers.rend());
  return stack;
}

inline bool isMpiCall(const ir::Site& site) { return site && site.expr->kind == ir::ExprKind::MpiCall; }

}  // namespace mpils::rules
