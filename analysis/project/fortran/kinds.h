// What a file's flags do to the sizes of its types.
#pragma once

#include "analysis/frontend/request.h"
#include "analysis/project/fortran/parsed.h"

namespace mpils::fortran {

Kinds kindsFor(const frontend::ParseRequest& request);

/// A program whose default INTEGER has 8 bytes needs an MPI that was built likewise, where MPI_INTEGER has 8 too. This
/// gives the call's datatypes the size of such buffers.
void widenDatatypes(ir::Expr& mpiCall, const Kinds& kinds);

}  // namespace mpils::fortran
