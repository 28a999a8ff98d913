// Pairs the call that starts a request with those that complete it. It reads the code and runs nothing, so it also
// answers in libraries and in programs that hang before their wait.
#pragma once

#include <vector>

#include "analysis/flow/facts.h"

namespace mpils::features {

/// The waits, tests and so on of a request that `call` makes, or the other way round.
std::vector<ir::Site> callsOnSameRequest(const flow::Facts& facts, const ir::Site& call);

}  // namespace mpils::features
