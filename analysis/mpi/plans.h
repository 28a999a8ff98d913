// The calls of our exchange library (runtime/exchange). They have rows like MPI's routines, which `findRoutine` and
// `routine` give but `routines` leaves out. Their operation is Other, and this header tells them apart.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "analysis/mpi/routine.h"

namespace mpils::mpi {

enum class PlanStep : uint8_t {
  None,  ///< Not a call of the library.
  FromIds,
  FromPoints,
  SetTransport,
  SetOwned,
  Free,
  Exchange,
  FromOwner,
  Begin,
  Progress,
  End,
  Query,
};

std::span<const Routine> planRoutines();
PlanStep planStepOf(const Routine& routine);
/// The first routine for that step.
const Routine& planRoutine(PlanStep step);

inline bool createsPlan(PlanStep step) { return step == PlanStep::FromIds || step == PlanStep::FromPoints; }
inline bool movesValues(PlanStep step) { return step >= PlanStep::Exchange && step <= PlanStep::Begin; }
/// Whether ranks that call these two at one point in a communicator's order make one collective together.
bool makeOneCollective(const Routine& left, const Routine& right);
/// Whether `word` has the library's prefix, in any letter case.
bool hasPlanPrefix(std::string_view word);

/// The text of the library's header, for files that are analysed without it.
std::string_view planHeader();
/// The value of one of its enumerators, whose name may be in any letter case.
std::optional<int> planConstant(std::string_view name);

}  // namespace mpils::mpi
