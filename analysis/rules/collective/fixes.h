// The fixes of the collective family that have a file of their own, or that several rules offer.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

std::vector<Fix> agreeOnHiddenCondition(const Context& context, const Detection& detection);
std::vector<Fix> finalizeOnAllRanks(const Context& context, const Detection& detection);
std::vector<Fix> bringRanksToCollective(const Context& context, const Detection& detection);

}  // namespace mpils::rules
