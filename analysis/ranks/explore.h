// Decides which runs of a program to make, and which of their faults to believe.
#pragma once

#include <memory>
#include <span>

#include "analysis/ranks/options.h"
#include "analysis/ranks/report.h"

namespace mpils::ranks {

class Monitor;

struct MonitorMaker {
  std::string_view rule;
  std::unique_ptr<Monitor> (*make)();
};

/// Faults that show only in the comparison of several runs.
constexpr std::string_view wildcardRaceRule = "wildcard-race";
constexpr std::string_view unguardedRankCountRule = "unguarded-rank-count";

/// Library code, which has no entry, gives an empty report.
Report explore(const ir::Program& program, const Options& options, std::span<const MonitorMaker> monitors);

}  // namespace mpils::ranks
