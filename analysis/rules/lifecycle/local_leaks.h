// Handles that a function creates again and again, and neither frees nor hands on. No run is needed.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void findLocalLeaks(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
