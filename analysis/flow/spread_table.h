// Interns spreads, so that states are small and compare quickly.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <mutex>
#include "analysis/flow/spread.h"

namespace mpils::flow {

using ValueId = uint32_t;

struct SpreadHash {
  size_t operator()(const Spread& value) const;
};

/// The numbering that analyses share, and with it their activations. Thread-safe.
class SpreadPool {
 public:
  /// Spreads that name the code of earlier edits stay in a pool, so a new one takes over once it is large.
  static std::shared_ptr<SpreadPool> current();

  ValueId intern(const Spread& value);
  const Spread& operator[](ValueId id) const { return (*chunks_[id / chunkSize])[id % chunkSize]; }

 private:
  static constexpr size_t chunkSize = 2048;

  std::mutex mutex_;
  boost::unordered_flat_map<Spread, ValueId, SpreadHash> ids_;
  std::array<std::unique_ptr<std::array<Spread, chunkSize>>, 8192> chunks_;
};

/// One thread's way into a pool.
class SpreadTable {
 public:
  static constexpr ValueId unknown = 0;
  static constexpr ValueId undefined = 1;

  explicit SpreadTable(SpreadPool& pool);
  ValueId intern(const Spread& value);
  const Spread& operator[](ValueId id) const { return pool_[id]; }
  ValueId join(ValueId left, ValueId right);
  ValueId weakUpdate(ValueId old, ValueId other);

 private:
  SpreadPool& pool_;
  boost::unordered_flat_map<Spread, ValueId, SpreadHash> ids_;
  boost::unordered_flat_map<uint64_t, ValueId> joins_, weakUpdates_;
};

}  // namespace mpils::flow
