// Ranks that part because a callee throws on only some of them. A `throw` that its own function catches is a jump like
// any other, and needs none of this.
#pragma once

#include "analysis/rules/collective/partings.h"

namespace mpils::rules {

/// The collectives that a rank skips by throwing, and those of a handler that only some ranks can come to.
std::vector<Parting> partingsByExceptions(const flow::Facts& facts, EvidenceFinder& evidence, Collectives& collectives);

}  // namespace mpils::rules
