// Follows a value forwards to its reads or backwards to its writes, on demand and within a budget.
#pragma once

#include "analysis/flow/facts.h"
#include "analysis/flow/memory.h"

namespace mpils::flow {

enum class Heading : uint8_t { Forwards, Backwards };

/// Starts next to `node`, which itself counts only if a loop comes back to it.
Trace trace(const Memory& memory, const CallGraph& calls, Heading heading, const ir::Function& function, NodeId node,
            const Region* region);

/// The MPI calls that a few assignments connect with the place.
std::vector<ir::Site> lineage(const Memory& memory, const CallGraph& calls, Heading heading, ir::Site place);

}  // namespace mpils::flow
