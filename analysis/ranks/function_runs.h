// Runs each function by itself, on two ranks and from a made-up state, where the runs of the program left calls open.
//
// One run takes the ways that communicate. Further ones are steered to each call that has not been made yet. A fault of
// the messages counts only if nothing was guessed, and it shows in a ring as well as in a line.
#pragma once

#include "analysis/ranks/runner.h"

namespace mpils::ranks {

/// Adds the `functionFaults`.
void runFunctions(const flow::Facts& facts, const SlicedProgram& program, const Options& options,
                  std::span<const MonitorMaker> monitors, Report& report);

}  // namespace mpils::ranks
