// Faults in how a loop fills an array of requests, which show in the subscripts alone.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// The subscript of `&requests[k]` or `requests + k`, or null.
const ir::Expr* slotOf(const ir::Expr& request);
/// Each pass posts for another peer, and the subscript stays the same.
void findRepeatedSlots(const Context& context, std::vector<Detection>& found);
/// Some passes post nothing and leave their slot unset, and the wait covers them all.
void findUnsetSlots(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
