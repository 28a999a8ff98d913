// Decides which runs of a program to make, and which of their faults to believe.
#pragma once

#include <span>

#include "analysis/ranks/report.h"
#include "analysis/ranks/runner.h"

namespace mpils::ranks {

/// Whether the party merely stands where every run ends, so that two faults which share it need not share a cause.
bool isIncidental(const Party& party);

/// Library code, which has no entry, gets only runs of its functions.
Report explore(const flow::Facts& facts, const Options& options, std::span<const MonitorMaker> monitors);

}  // namespace mpils::ranks
