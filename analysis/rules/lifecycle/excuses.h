// Reasons for the rules about the start and end of MPI to keep quiet.
#pragma once

#include <algorithm>

#include "analysis/ranks/slice/sliced_program.h"
#include "analysis/ranks/world/call.h"

namespace mpils::rules {

/// Every library lets these through outside Init and Finalize, or stops the program as they ask.
inline bool isHarmlessAnyTime(const ranks::Call& call) {
  using enum mpi::Operation;
  return call.operation() == Timer || call.operation() == Abort || call.operation() == ConvertHandle;
}

inline bool mayBeLost(const ranks::SlicedProgram& program, mpi::Operation operation) {
  return std::ranges::any_of(program.lostCalls(),
                             [&](const ranks::LostCall& lost) { return lost.routine->operation == operation; });
}

}  // namespace mpils::rules
