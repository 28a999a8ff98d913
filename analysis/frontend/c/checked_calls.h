// `CHECK(MPI_Send(...));` does nothing but send when the call succeeds, which the analyses take it to. So it becomes a
// statement of that call alone, with the text of the macro's use, and rules and rewrites see it as any other call.
#pragma once

#include "analysis/ir/unit.h"

namespace mpils::frontend {

void unwrapCheckedCalls(ir::Unit& unit);

}  // namespace mpils::frontend
