// What the rest of a program means for the slots of one function. Activations are keyed by its hash, so they outlast
// changes elsewhere that leave it alone.
#pragma once

#include "analysis/flow/memory.h"
#include "analysis/flow/spread_table.h"

namespace mpils::flow {

/// The globals and fields in which nothing but the rank, or the size, is ever stored.
class RankHolders {
 public:
  RankHolders(const CallGraph& calls, const Memory& memory, SpreadTable& values);

  std::optional<ValueId> heldBy(const Region* region) const;
  uint64_t hash() const { return hash_; }

 private:
  boost::unordered_flat_map<uint64_t, ValueId> held_;
  uint64_t hash_ = 0;
};

struct Environment {
  std::vector<bool> isExposed;
  boost::unordered_flat_map<SlotId, ValueId> held;  ///< See RankHolders.
  uint64_t hash = 0;                                ///< Of those, and of the slots' aliases.
  std::array<std::shared_ptr<const void>, 3> keyOwners;
};

/// Memoised.
std::shared_ptr<const Environment> environmentOf(const ir::Function& function, const Memory& memory,
                                                 const RankHolders& holders, const std::shared_ptr<SpreadPool>& pool);

}  // namespace mpils::flow
