// The memory that an MPI call is given.
#pragma once

#include <vector>

#include "analysis/ir/code.h"

namespace mpils::ir {

/// A buffer of an MPI call with the arguments that describe it. `count` and `type` may be null.
struct BufferArgument {
  mpi::Role role = mpi::Role::Buffer;
  const Expr* address = nullptr;
  const Expr* count = nullptr;
  const Expr* type = nullptr;
  bool isWritten = false;
};

/// Without MPI_IN_PLACE and MPI_BOTTOM.
std::vector<BufferArgument> buffersOf(const Expr& call);

/// The place whose address `address` is, or null if it is a pointer's value.
const Expr* placeAt(const Expr& address);

}  // namespace mpils::ir
