// Handles that are created again and again, and neither freed nor handed on. No run is needed.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void findLeaks(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
