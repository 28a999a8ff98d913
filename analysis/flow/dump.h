// Prints facts for tests to compare and people to read. The text holds no address, so equal facts print alike.
#pragma once

#include <string>
#include "analysis/flow/facts.h"

namespace mpils::flow {

/// What callers see of each function.
std::string dumpSummaries(const Facts& facts);
/// The guard of each MPI call and test, and the spread of their operands.
std::string dumpSpread(const Facts& facts);

}  // namespace mpils::flow
