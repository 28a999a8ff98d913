#include "analysis/flow/spread_table.h"

#include "analysis/flow/spread_algebra.h"

namespace mpils::flow {

size_t SpreadHash::operator()(const Spread& value) const {
  size_t hash = size_t(value.kind) | size_t(value.meaning) << 8U | size_t(value.isPresumed) << 16U |
                size_t(value.fromData) << 17U | size_t(value.fromSize) << 18U;
  for (const int64_t part :
       {value.value.value, value.rank.value, value.comm.value, reinterpret_cast<intptr_t>(value.since.expr),
        reinterpret_cast<intptr_t>(value.lacking.expr)}) {
    hash = hash * 1000003 + part;
  }
  return hash;
}

std::shared_ptr<SpreadPool> SpreadPool::current() {
  constexpr size_t largeSize = 200'000;
  static std::mutex mutex;
  static std::weak_ptr<SpreadPool> latest;
  const std::scoped_lock lock(mutex);
  if (std::shared_ptr<SpreadPool> pool = latest.lock()) {
    const std::scoped_lock growth(pool->mutex_);
    if (pool->ids_.size() < largeSize) return pool;
  }
  auto pool = std::make_shared<SpreadPool>();
  latest = pool;
  return pool;
}

ValueId SpreadPool::intern(const Spread& value) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = ids_.find(value); found != ids_.end()) return found->second;
  const ValueId id = ids_.size();
  auto& chunk = chunks_.at(id / chunkSize);
  if (!chunk) chunk = std::make_unique<std::array<Spread, chunkSize>>();
  (*chunk)[id % chunkSize] = value;
  ids_.emplace(value, id);
  return id;
}

SpreadTable::SpreadTable(SpreadPool& pool) : pool_(pool) {
  intern({});
  intern({.kind = SpreadKind::Undefined});
}

ValueId SpreadTable::intern(const Spread& value) {
  const auto [entry, isNew] = ids_.try_emplace(value);
  if (isNew) entry->second = pool_.intern(value);
  return entry->second;
}

ValueId SpreadTable::join(ValueId left, ValueId right) {
  if (left == right) return left;
  const auto [entry, isNew] = joins_.try_emplace(uint64_t(left) << 32U | right);
  if (isNew) entry->second = intern(flow::join(pool_[left], pool_[right]));
  return entry->second;
}

ValueId SpreadTable::weakUpdate(ValueId old, ValueId other) {
  const auto [entry, isNew] = weakUpdates_.try_emplace(uint64_t(old) << 32U | other);
  if (isNew) entry->second = intern(flow::weakUpdate(pool_[old], pool_[other]));
  return entry->second;
}

}  // namespace mpils::flow
