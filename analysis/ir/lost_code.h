// Whether code that is in the text but not in the IR, being switched off or unparsed, could explain what a rule sees.
#pragma once

#include <algorithm>
#include "analysis/ir/program.h"

namespace mpils::ir {

/// Whether a lost call is of a routine for which `test` holds.
template <class Test>
bool hasLostCall(const Program& program, Test test) {
  return std::ranges::any_of(program.lostCalls, [&](const LostCall& lost) { return test(mpi::routine(lost.routine)); });
}

/// Whether a lost call for which `test` holds stands in the function.
template <class Test>
bool hasLostCallIn(const Program& program, const Function& function, Test test) {
  const Location& whole = program.locate(function);
  return std::ranges::any_of(program.lostCalls, [&](const LostCall& lost) {
    return lost.location.path == whole.path && whole.contains(lost.location.begin) && test(lost);
  });
}

inline bool isIntact(const Program& program, const Function& function) {
  return !function.hasErrors && !hasLostCallIn(program, function, [](const LostCall&) { return true; });
}

/// Whether a call that could move data is lost.
inline bool mayHaveLostData(const Program& program) {
  return hasLostCall(program, [](const mpi::Routine& routine) {
    return std::ranges::count(routine.parameters, mpi::ValueType::Choice, &mpi::Parameter::type) > 0;
  });
}

}  // namespace mpils::ir
