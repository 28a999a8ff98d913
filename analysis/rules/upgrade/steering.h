// Runs show what messages add up to for the inputs that they had. That holds for all only if no input has a say.
#pragma once

#include "analysis/rules/upgrade/replacement.h"

namespace mpils::rules {

/// Whether who makes the calls, and with whom, follows from the rank, the size and the collective's root alone.
bool isSteeredByRanksAlone(const flow::Facts& facts, const Replaceable& replaceable);

}  // namespace mpils::rules
