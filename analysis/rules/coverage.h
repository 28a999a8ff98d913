// Which calls of a program were judged against their counterparts, and why the others were not.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/rules/rule.h"

namespace mpils::rules {

struct CallCoverage {
  Location location;
  mpi::RoutineId routine = 0;
  std::string gap;       ///< Empty if the call was checked. Else what was missing, and what the user can do.
  bool wasMade = false;  ///< By a run of two ranks or more, which makes `gap` the more telling.
};

/// Whether the routine communicates, waits or synchronises.
bool isCounted(const mpi::Routine& routine);
std::vector<CallCoverage> coverageOf(const Context& context, std::span<const Detection> detections);
/// Runs make the calls of threads one after another. Takes back what they have concluded from that order.
void discountThreads(const flow::Facts& facts, ranks::Report& runs);

}  // namespace mpils::rules
