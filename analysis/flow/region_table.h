// Owns the regions. Queries may name new ones at any time, so it locks.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <mutex>
#include <tuple>
#include <vector>

#include "analysis/flow/region.h"
#include "analysis/ir/program.h"

namespace mpils::flow {

/// The variables and allocations that a region may lie in.
struct Objects {
  std::vector<uint32_t> ids;  ///< Sorted.
  bool isOpen = false;        ///< Or in others that are not known.
};

/// What every Region really is.
struct StoredRegion : Region {
  const ir::Global* global = nullptr;
  bool isCommonBlock = false;
  mutable std::once_flag objectsFound;
  mutable Objects objects;
};

inline const StoredRegion& stored(const Region* region) { return *static_cast<const StoredRegion*>(region); }
inline bool isNothing(const Region* region) { return region && region->kind == RegionKind::Nothing; }

/// A step from null or Nothing gives the same again, and one that goes too deep gives null.
class RegionTable {
 public:
  explicit RegionTable(const ir::Program& program);

  const Region* nothing() const { return nothing_; }
  const Region* local(const ir::Function& function, uint32_t index);
  const Region* global(Name name, ir::Type type);
  const Region* result(const ir::Function& function);
  const Region* heap(const ir::Expr& allocation);
  const Region* field(const Region* parent, Name name, int64_t offset, ir::Type type);
  const Region* elementsOf(const Region* vector);
  const Region* lengthOf(const Region* vector);
  const Region* target(const Region* pointer);
  /// Takes the steps that lead from `from` to `region`, starting at `onto`.
  const Region* rebase(const Region* region, const Region* from, const Region* onto);

 private:
  using Key = std::tuple<RegionKind, const void*, const void*, int64_t, int64_t>;

  StoredRegion* intern(const Key& key, const Region& region);

  const ir::Program& program_;
  std::mutex mutex_;
  std::deque<StoredRegion> regions_;
  boost::unordered_flat_map<Key, StoredRegion*> index_;
  const Region* nothing_ = nullptr;
};

}  // namespace mpils::flow
