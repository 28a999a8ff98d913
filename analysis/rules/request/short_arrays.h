// Arrays of requests with fewer slots than a function uses, where neither is a known number.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void findShortRequestArrays(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
