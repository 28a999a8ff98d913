// Compares a count with the size of its buffer where neither is a known number.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void compareCountsWithSizes(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
