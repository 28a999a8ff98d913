// Datatypes that move data, and that nothing in the program commits. No run is needed.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void findNeverCommitted(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
