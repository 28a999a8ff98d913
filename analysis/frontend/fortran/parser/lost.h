// An MPI call that is in the text but not in the IR may explain what looks like a missing one, so each is recorded.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/frontend/fortran/parser/sources.h"
#include "analysis/ir/unit.h"

namespace mpils::flang {

struct CallInText {
  mpi::RoutineId routine = 0;
  std::string_view name;
};

/// What looks like a call of an MPI routine in one line, whether or not the line parses.
std::vector<CallInText> mpiCallsIn(std::string_view line);

/// The calls in `source` that aren't at one of the `active` places.
std::vector<ir::LostCall> inactiveCalls(const Source& source, bool isFixedForm, const std::vector<Location>& active);

}  // namespace mpils::flang
