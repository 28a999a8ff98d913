// The addresses that go where the points-to analysis can't follow. Whatever they lead to may be touched at any time.
#pragma once

#include <vector>

#include "analysis/flow/memory.h"

namespace mpils::flow {

/// Needs the names and summaries of `memory`, but not its aliases.
std::vector<const Region*> findEscapes(const ir::Program& program, const CallGraph& calls, const Memory& memory);

}  // namespace mpils::flow
