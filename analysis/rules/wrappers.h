// A wrapper is a call like MPI's own. Where it is right, a fault lies with the code that calls it.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// The blamed call of a run's fault, or the call of the wrapper around it.
ir::Site placeOfBlame(const flow::Facts& facts, const ranks::Fault& fault);

}  // namespace mpils::rules
