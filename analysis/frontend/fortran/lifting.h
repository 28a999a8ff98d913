// The IR has no nested procedures. An internal one gets the addresses of the host variables that it uses, and that the
// siblings it calls use, as extra parameters. This is known only once all are resolved, so locals are numbered here
// too.
#pragma once

#include <span>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

/// A procedure whose code is resolved, but whose Locals still index its environment's slots.
struct Draft {
  Environment* environment = nullptr;
  ir::Function function;
};

/// Takes a procedure and its internal ones.
void finishProcedures(std::span<Draft> family);

}  // namespace mpils::fortran
