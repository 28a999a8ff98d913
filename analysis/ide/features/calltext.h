// Reads MPI calls out of scraps of text that no front end could parse: half a statement, or the text of an edit.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/mpi/routine.h"

namespace mpils::features {

struct CallText {
  const mpi::Routine* routine = nullptr;
  std::vector<std::string> arguments;  ///< At least one, which may be empty. Without comments and continuations.
  bool isClosed = false;
};

/// In the order of their names. A call that a semicolon or brace cuts off counts as closed.
std::vector<CallText> mpiCallsInText(std::string_view text, bool isFortran);

}  // namespace mpils::features
