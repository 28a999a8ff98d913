// All that a caller learns of a function. Equal summaries are one object, so an edit that leaves a function's summary
// alone changes nothing for its callers.
#pragma once

#include <memory>
#include "analysis/flow/effects.h"

namespace mpils::flow {

struct Summary {
  Name function;
  uint64_t hash = 0;  ///< Of the function's name and the regions that it touches.
  std::vector<const Region*> parameters;
  std::vector<bool> isReassigned;    ///< For each parameter.
  const Region* returned = nullptr;  ///< What the result points into.
  bool returnsFresh = false;         ///< The result points to memory that the function allocates.
  bool mayReturn = true;
  bool isTooWide = false;  ///< It touches so much through pointers that spread doesn't follow a call of it.
  Effects effects;         ///< One access for each region, in order of id, without ranges or expressions.

  /// Whether callers have a name of their own for a region of this function.
  bool isBehindParameter(const Region* region) const {
    return region->isIndirect && region->root->isParameter && region->belongsTo(function) &&
           !isReassigned[region->root->local];
  }
  bool isKnownToCallers(const Region* region) const { return isGlobal(region) || isBehindParameter(region); }
  friend bool operator==(const Summary&, const Summary&) = default;
};

std::shared_ptr<const Summary> intern(Summary summary);

}  // namespace mpils::flow
