// A function's run knows nothing of the rest of the program, which may excuse what it has found.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

bool holdsInContext(const flow::Facts& facts, const ranks::Fault& fault);

}  // namespace mpils::rules
