// Error handlers. A program that has MPI return its errors, and looks at them, may make a wrong call on purpose.
#pragma once

#include "analysis/ranks/world/call.h"

namespace mpils::ranks {

class World;

enum class Handler : uint8_t { Fatal, Returns, Own };

/// Follows the calls that set a handler, or that create a communicator, which inherits one.
void trackHandlers(World& world, const Call& call);
/// Whether the program would learn that the call has failed, and could go on.
bool handlesFailure(World& world, const Call& call);

}  // namespace mpils::ranks
