// Sums and extremes over a rank's block of a field, as the trace follows them.
#pragma once

#include "analysis/fields/ghosts.h"

namespace mpils::rules {

/// A rank's share that is used as if it were the result for all ranks.
struct MisusedShare {
  const fields::Event* fold = nullptr;
  const fields::Event* use = nullptr;
  bool isMean = false;  ///< It was divided by the number of all ranks' cells.
};

/// The first use for each accumulation.
std::vector<MisusedShare> findMisusedShares(const flow::Facts& facts);

}  // namespace mpils::rules
