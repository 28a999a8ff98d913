// Fortran lets any variable be passed to an external procedure, so a wrapper for one type gets others.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// Reports the calls that hand a variable of another type to a dummy argument which MPI sends or fills as its own.
void checkWrapperArguments(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
