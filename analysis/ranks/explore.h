// Decides which runs of a program to make, and which of their faults to believe.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "analysis/ranks/options.h"
#include "analysis/ranks/report.h"

namespace mpils::ranks {

class Monitor;

struct MonitorMaker {
  RuleId rule{};
  std::function<std::unique_ptr<Monitor>()> make;
};

/// Whether the party merely stands where every run ends, so that two faults which share it need not share a cause.
bool isIncidental(const Party& party);

/// Hears once, of the first rank count that shows any. Later runs may add to them, or put them down to another cause.
using FirstFaults = std::function<void(std::span<const Fault>)>;

/// Library code, which has no entry, gives an empty report.
Report explore(const ir::Program& program, const Options& options, std::span<const MonitorMaker> monitors,
               FirstFaults onFirstFaults = {});

}  // namespace mpils::ranks
