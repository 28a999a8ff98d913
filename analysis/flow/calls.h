// Questions about an MPI call in its surroundings, which the rules built on flow facts and the hover share.
#pragma once

#include <string>

#include "analysis/flow/facts.h"

namespace mpils::flow {

/// The MPI call of which the expression is an argument, or part of one, with that argument's parameter.
struct ArgumentUse {
  ir::Site call;
  const mpi::Parameter* parameter = nullptr;  ///< Null for `ierror`.

  explicit operator bool() const { return bool(call); }
};
ArgumentUse argumentUseOf(const Facts& facts, ir::Site site);

/// The value of the argument with that role; unknown if there is none.
Identity identityOf(const Facts& facts, const ir::Site& call, mpi::Role role);
/// Whether two calls surely use one communicator.
bool haveSameComm(const Facts& facts, ir::Site left, ir::Site right);
/// Where a collective leaves its result: the receive buffer, or a broadcast's only one.
const ir::Expr* resultBufferOf(const ir::Expr& call);
/// Whether every rank that runs the program comes here together.
bool isOnAllRanks(const Facts& facts, ir::Site site);
/// "rank 0", or "the root" if its number is not known.
std::string describeRank(const Identity& rank);

}  // namespace mpils::flow
