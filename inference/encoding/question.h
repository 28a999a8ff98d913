// One argument of a missing call, as a choice among the operands that would compile there.
#pragma once

#include "inference/encoding/window.h"

namespace mpils::inference {

struct Question {
  int position = 0;  ///< Of the step after the gap.
  Tokens tokens;
  std::vector<int32_t> candidates;  ///< Indices of the window's operands.
  Bags evidence;                    ///< For each candidate, how it relates to the gap and to the call's buffer.
};

/// Asks for argument number `index` of `call` at `gap`. Reads only the arguments before it.
Question askArgument(const Lineage& lineage, const Window& window, int gap, const Call& call, size_t index);

/// Whether the operand has a type that the parameter takes, next to the buffer `buffer`.
bool fits(const Sketch& sketch, OperandId id, const mpi::Parameter& parameter, OperandId buffer);

}  // namespace mpils::inference
