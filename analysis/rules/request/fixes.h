// The fixes of the request family that have a file of their own, or that several rules offer.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// A loop of posts into one request, with one wait after it, needs a request for each pass.
std::vector<Fix> useRequestArray(const Context& context, const Detection& detection);
std::vector<Fix> insertWait(const Context& context, const Detection& detection);
/// The party at index 0 does what it must not while the post of the party at index 1 is pending.
std::vector<Fix> waitBeforeUse(const Context& context, const Detection& detection);
/// Ranks that post nothing must have null requests to wait for.
std::vector<Fix> startAsNull(const Context& context, const Detection& detection);
std::vector<Fix> endOwnExchange(const Context& context, const Detection& detection);
std::vector<Fix> endOtherExchange(const Context& context, const Detection& detection);

}  // namespace mpils::rules
