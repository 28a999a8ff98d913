// gfortran gives no line to a generic call whose arguments are all variables, such as mpi_f08's
// `call MPI_Wait(request, status, ierr)`: it lends it that of the enclosing construct. The lines that the machine code
// has just before and after the call tell which statement it was.
#pragma once

#include <span>

#include "measure/profile/lines/request.h"
#include "measure/profile/sources.h"

namespace mpils::profile {

/// The lines of `count` calls of `function` that follow each other within the stretch of `place`. Where nothing better
/// is found, they keep that place's. `linesWithCode` is sorted.
std::vector<uint32_t> linesOfFortranCalls(const Code& code, std::span<const uint32_t> linesWithCode,
                                          const lines::Place& place, std::string_view function, size_t count);

}  // namespace mpils::profile
