// A message without a counterpart whose own call is the mistake, so that adding the other end would be wrong.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// Fixes for a send or receive that stands in for the peer's collective, or that a loop over the ranks aims at its own
/// rank. Empty if it is neither.
std::vector<Fix> mendLoneCall(const Context& context, const Detection& detection);

}  // namespace mpils::rules
