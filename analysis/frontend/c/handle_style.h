// Finds out which MPI's handles a file was written for, from the errors that it has with each.
#pragma once

#include <functional>
#include <string_view>

#include "analysis/frontend/c/lowered.h"
#include "analysis/frontend/c/mpi_header.h"

namespace mpils::frontend {

/// Whether an error or note of Clang's is of the sort that an integer causes where a pointer was meant.
bool hintsAtPointerHandles(std::string_view message);

/// The result with the fewest errors. Most files cost one call of `lower`, since integers are tried first.
Lowered lowerInFittingStyle(const std::function<Lowered(HandleStyle)>& lower);

}  // namespace mpils::frontend
