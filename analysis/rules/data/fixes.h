// The fixes of the data family that have a file of their own, or that several rules offer.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

std::vector<Fix> broadcastLikeSiblings(const Context& context, const Detection& detection);
std::vector<Fix> insertBroadcast(const Context& context, const Detection& detection);
std::vector<Fix> insertHaloExchange(const Context& context, const Detection& detection);
std::vector<Fix> callOwnExchange(const Context& context, const Detection& detection);
std::vector<Fix> mendHaloExchange(const Context& context, const Detection& detection);
std::vector<Fix> packDisplacements(const Context& context, const Detection& detection);
std::vector<Fix> shareHiddenResult(const Context& context, const Detection& detection);

}  // namespace mpils::rules
