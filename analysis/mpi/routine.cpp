#include "analysis/mpi/routine.h"

namespace mpils::mpi {

std::optional<size_t> Routine::indexOf(Role role) const {
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].role == role) return index;
  }
  return std::nullopt;
}

}  // namespace mpils::mpi
