// What the ranks of a counting program leave behind.
#pragma once

#include <map>
#include <vector>

#include "measure/scaling/counting_build.h"

namespace mpils::scaling {

/// Blocks that do the same at the same place are one, also in a program that is rebuilt for each size.
using BlockKey = std::pair<Place, Work>;

struct RankCounts {
  double workingSet = 0;
  std::map<BlockKey, double> passes;
};

/// `folder` was $MPILS_COUNTS for the run. The ranks come in no order. Throws profile::Error.
std::vector<RankCounts> readCounts(const CountingProgram& program, const std::string& folder);

}  // namespace mpils::scaling
