// The trace is of one thread. It also holds with OpenMP if the new code stays outside the parallel regions, and if what
// all ranks compute alike doesn't depend on the order of their threads.
#pragma once

#include "analysis/parallelize/plan.h"

namespace mpils::parallelize {

bool hasThreads(const Build& build);

/// Why the edits would be wrong in a build with OpenMP or OpenACC, whether or not mpils was told of one.
std::vector<std::string> objectionsOfThreads(const Plan& plan, std::span<const Edit> edits);

}  // namespace mpils::parallelize
