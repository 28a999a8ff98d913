// Pairs the call that starts a request with those that complete it. It reads the code and runs nothing, so it also
// answers in libraries and in programs that hang before their wait.
#pragma once

#include <vector>

#include "analysis/ir/program.h"

namespace mpils::features {

/// The argument that holds the request or requests of an MPI call. Empty if there is none.
ir::Site requestOf(const ir::Site& call);

/// Of the program's MPI `calls`: the waits, tests and so on of a request that `call` makes, or the other way round.
std::vector<ir::Site> callsOnSameRequest(const ir::Program& program, const std::vector<ir::Site>& calls,
                                         const ir::Site& call);

}  // namespace mpils::features
