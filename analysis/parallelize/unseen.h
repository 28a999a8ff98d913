// Effects that the IR doesn't show, and that would therefore be left out of the plan.
#pragma once

#include "analysis/parallelize/plan.h"

namespace mpils::parallelize {

/// A reason to refuse for each: code that runs without a call, values that only one rank sets on the side, and names
/// that MPI's module would bring in a second time.
std::vector<std::string> findUnseenEffects(const Plan& plan);

}  // namespace mpils::parallelize
