// GCC's counters say how often a line ran, but not what it does. That is read from the compiler's dump of the same
// code in three-address form (-fdump-tree-ssa-lineno), leaving out the index arithmetic that optimising removes.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "measure/scaling/model.h"

namespace mpils::scaling {

struct GimpleBlock {
  Place place;
  std::string symbol;        ///< Of its function, as gcov names it.
  std::set<uint32_t> lines;  ///< Of its statements.
  Work work;
};

/// The blocks that do work. Paths are relative to `folder`.
std::vector<GimpleBlock> parseGimple(std::string_view dump, const std::string& folder);

}  // namespace mpils::scaling
