// What a machine's operations cost. It is kept apart from a program's counts, so that one model serves many machines.
#pragma once

#include <string>
#include <vector>

namespace mpils::scaling {

/// Bytes a second for one rank that sweeps over `bytes` of data again and again.
struct MemoryRate {
  double bytes = 0;
  double alone = 0;
  double together = 0;  ///< While all the ranks of a node do the same.
};

/// Operations a second on one core, with the data in the nearest cache.
struct OperationRates {
  double instructions = 0;
  double flops = 0;
  double dependentFlops = 0;  ///< Each waits for the one before, as in a sum.
  double divisions = 0;       ///< Square roots too.
  double mathCalls = 0;
  double loads = 0;
  double stores = 0;
};

struct Machine {
  std::string name;
  double ranksPerNode = 1;
  double latency = 0;      ///< Seconds for an empty message.
  double bandwidth = 0;    ///< Bytes a second that a rank sends while it receives as many.
  double freshMemory = 0;  ///< Bytes a second of memory that is touched for the first time.
  OperationRates rates;
  std::vector<MemoryRate> memory;  ///< By rising size.
};

std::string toJson(const Machine& machine);
/// Throws profile::Error, which names the file.
Machine readMachine(const std::string& path);

}  // namespace mpils::scaling
