// Reasons for the rules about the start and end of MPI to keep quiet.
#pragma once

#include <algorithm>

#include "analysis/ranks/world/call.h"

namespace mpils::rules {

/// Every library lets these through outside Init and Finalize, or stops the program as they ask.
inline bool isHarmlessAnyTime(const ranks::Call& call) {
  using enum mpi::Operation;
  return call.operation() == Timer || call.operation() == Abort || call.operation() == ConvertHandle;
}

inline bool mayBeLost(const ir::Program& program, mpi::Operation operation) {
  return std::ranges::any_of(
      program.lostCalls, [&](const ir::LostCall& lost) { return mpi::routine(lost.routine).operation == operation; });
}

}  // namespace mpils::rules
