// One rank's memory: objects addressed by the byte, holding sparse runs of values.
#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/ir/program.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

constexpr int64_t unknownSize = -1;
constexpr int64_t endless = int64_t{1} << 48;

/// Bytes that repeat one value of `width` bytes. Zero and opaque runs may be read at any width.
struct Cell {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t width = 0;
  Value value;
};

/// A copy of some bytes, with offsets from its start. Gaps are undefined.
using Contents = std::vector<Cell>;

/// A write to one field of an unknown element, which runs are too coarse to record.
struct StridedStore {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t stride = 0;
  int64_t width = 0;
};

enum class Storage : uint8_t { Stack, Temporary, Heap, Static };

struct Object {
  Storage storage = Storage::Stack;
  bool isLive = true;
  bool isWild = false;     ///< Written through pointers that are no longer followed, so nothing in it is known.
  bool isExposed = false;  ///< Its address was turned into a number, through which a datatype may reach it.
  Taints taints = 0;       ///< Of everything ever stored in it.
  Taints sizeTaints = 0;
  uint8_t generation = 0;
  int watchers = 0;  ///< Pending operations and windows that must hear of every access.
  uint64_t serial = 0;
  int64_t size = unknownSize;
  ir::Type type;  ///< Of a variable; unknown for memory from malloc.
  Name name;
  const ir::Expr* allocation = nullptr;
  boost::container::small_vector<Cell, 1> cells;  ///< Sorted and disjoint.
  std::vector<StridedStore> stridedStores;
};

/// False once the object has been freed or has gone out of scope.
inline bool isLive(const Value& address) {
  return address.isAddress() && address.object->isLive && address.object->generation == address.generation;
}

class Memory {
 public:
  Value allocate(Storage storage, int64_t size, ir::Type type = {}, const ir::Expr* allocation = nullptr);
  void release(Object& object);

  Value load(const Value& address, int64_t width, ir::TypeKind kind = ir::TypeKind::Signed) const;
  void store(const Value& address, int64_t width, const Value& value, Taints taints = 0);
  /// Repeats `value` over `bytes`, which may be unknownSize.
  void fill(const Value& address, int64_t bytes, int64_t width, const Value& value);
  /// Makes the bytes unknown, but keeps the pointers among them.
  void forget(const Value& address, int64_t bytes, const Value& opaque);
  /// As `forget` to the end of the object, and also for what its pointers lead to.
  void forgetReachable(const Value& address, int64_t bytes, const Value& opaque, int depth = 2);

  Contents read(const Value& address, int64_t bytes) const;
  void write(const Value& address, int64_t bytes, const Contents& contents, Taints taints = 0);
  void copy(const Value& to, const Value& from, int64_t bytes, Taints taints);
  /// An unknown value that stands for everything in the object at `address`.
  Value digest(const Value& address) const;

  /// Stores to objects older than this may not happen, so they are weak updates. 0 makes all stores certain.
  uint64_t weakBefore = 0;
  uint64_t nextSerial() const { return serial_ + 1; }
  /// How often a weak store has lost knowledge. Summarising a loop ends when this stands still.
  uint64_t losses() const { return losses_; }
  /// Whether something was written through an unknown pointer, after which "undefined" proves nothing.
  bool hasStrayStores = false;

  /// Whether a copy of the handle went where it can't be followed.
  bool hasEscaped(int64_t handle) const { return escapedHandles_.contains(handle); }
  void escapeHandle(const Value& value) const;
  /// Every created handle that a live object holds.
  std::unordered_set<int64_t> reachableHandles() const;
  void forgetExposed(const Value& opaque);

 private:
  Value loadVague(const Value& address, int64_t width, ir::TypeKind kind) const;
  void fillWeakly(Object& object, Cell run, bool isVague);
  void fillVague(Object& object, const Value& address, int64_t bytes, int64_t width, const Value& value);
  Value join(const Value& old, const Value& value);
  Value joinAddresses(const Value& old, const Value& value);
  Value duplicateOwned(const Value& owner);

  std::deque<Object> objects_;
  std::vector<Object*> unused_;
  std::unordered_map<const ir::Expr*, std::vector<Object*>> byAllocation_;
  mutable std::unordered_set<int64_t> escapedHandles_;
  uint64_t serial_ = 0;
  uint64_t losses_ = 0;
};

}  // namespace mpils::ranks
