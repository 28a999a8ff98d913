// What a file's flags do to the sizes of its types.
#pragma once

#include "analysis/frontend/fortran/parsed.h"
#include "analysis/frontend/request.h"

namespace mpils::fortran {

Kinds kindsFor(const frontend::ParseRequest& request);

/// Where the default INTEGER has 8 bytes, MPI may have been built likewise or not, so the size of MPI_INTEGER and its
/// like is open. This makes such a constant unknown, and returns any other as it is.
ir::Expr withOpenSize(ir::Expr constant, const Kinds& kinds);
/// Gives those that are written in the call the size of its buffers.
void settleDatatypes(ir::Expr& mpiCall);

}  // namespace mpils::fortran
