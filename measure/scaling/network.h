// What messages and collectives cost: a latency for each message, and a time for each byte.
#pragma once

#include <string_view>

#include "analysis/mpi/routine.h"
#include "measure/scaling/machine.h"

namespace mpils::scaling {

struct Price {
  double seconds = 0;
  std::string_view algorithm;  ///< Empty if there is nothing to choose.
};

double messageSeconds(const Machine& machine, double messages, double bytes);

/// The best of tree, recursive doubling and ring. `bytes` is the mean of the members' send buffers. An operation that
/// moves none of the program's data, such as MPI_Comm_split, costs a barrier.
Price collectivePrice(const Machine& machine, mpi::Operation operation, double members, double bytes);

}  // namespace mpils::scaling
