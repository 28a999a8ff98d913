// What one rank knows about a value: a number or an address where it can be computed, else only an identity.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include <cstdlib>
#include "analysis/base/hash.h"
#include "analysis/base/name.h"

namespace mpils::ranks {

struct Object;

/// Where a value came from, which decides how far a fault that involves it can be trusted.
using Taints = uint8_t;
namespace taint {
constexpr Taints computed = 1;  ///< Calculated from a rank or a communicator's size, so not written literally.
constexpr Taints ranked = 2;    ///< May differ between ranks.
constexpr Taints guessed = 4;   ///< Set on a path that other ranks may not agree with.
constexpr Taints assumed = 8;   ///< Follows from a number that stands in for an input.
constexpr Taints foreign = 16;  ///< Comes from a declaration or function that the project lacks.
/// Those that a condition passes on to what is stored under it.
constexpr Taints control = ranked | guessed;
}  // namespace taint

enum class ValueKind : uint8_t {
  Undefined,  ///< Never written.
  Opaque,     ///< Unknown; equal `bits` mean equal values. The lowest bit negates a truth value.
  Integer,
  Real,
  Text,      ///< A whole string.
  Function,  ///< Its link name.
  Pointer,
  Aggregate,  ///< The array or record at an address.
};

struct Value {
  ValueKind kind = ValueKind::Undefined;
  bool isOwnRank : 1 = false;  ///< The rank in the world, as MPI returned it.
  bool maybeNull : 1 = false;
  bool isOneOfMany : 1 = false;  ///< Points into any of the objects that were allocated where `object` was.
  bool isOwner : 1 = false;      ///< A vector's pointer to its elements, which a copy duplicates.
  bool isOption : 1 = false;     ///< An input that may not have been given, which leaves a default in place.
  Taints taints = 0;
  uint8_t generation = 0;  ///< Of `object`, whose slot is reused after its variable goes out of scope.
  uint32_t detail = 0;     ///< An Integer's term over the inputs, or an address's Shape. 0 for none.
  /// If not 0, the address is vague: `bits` plus an unknown multiple of this, within `reach` bytes if that isn't 0.
  uint32_t stride = 0;
  uint32_t reach = 0;
  Object* object = nullptr;
  int64_t bits = 0;  ///< The number, the offset into `object`, or the identity.

  static Value integer(int64_t number, Taints taints = 0) {
    return {.kind = ValueKind::Integer, .taints = taints, .bits = number};
  }
  static Value real(double number, Taints taints = 0) {
    return {.kind = ValueKind::Real, .taints = taints, .bits = std::bit_cast<int64_t>(number)};
  }
  static Value opaque(uint64_t identity, Taints taints) {
    return {.kind = ValueKind::Opaque, .taints = taints, .bits = static_cast<int64_t>(identity << 1U)};
  }
  static Value named(ValueKind kind, Name name) { return {.kind = kind, .bits = std::bit_cast<int64_t>(name)}; }

  bool isUndefined() const { return kind == ValueKind::Undefined; }
  bool isOpaque() const { return kind == ValueKind::Opaque; }
  bool isUnknown() const { return kind <= ValueKind::Opaque; }
  bool isInteger() const { return kind == ValueKind::Integer; }
  bool isNumber() const { return kind == ValueKind::Integer || kind == ValueKind::Real; }
  bool isAddress() const { return kind >= ValueKind::Pointer; }
  bool isExactAddress() const { return isAddress() && stride == 0 && !isOneOfMany; }
  bool is(int64_t number) const { return isInteger() && bits == number; }

  std::optional<int64_t> asInteger() const { return isInteger() ? std::optional(bits) : std::nullopt; }
  double asReal() const { return isInteger() ? static_cast<double>(bits) : std::bit_cast<double>(bits); }
  Name asName() const { return std::bit_cast<Name>(bits); }
  /// Empty if it can't be known.
  std::optional<bool> truth() const {
    if (isUnknown() || maybeNull) return std::nullopt;
    return kind == ValueKind::Real ? asReal() != 0 : !isInteger() || bits != 0;
  }

  Value with(Taints more) const {
    Value result = *this;
    result.taints |= more;
    return result;
  }
  Value as(ValueKind other) const {
    Value result = *this;
    result.kind = other;
    return result;
  }
  /// The address `bytes` further on, without a shape.
  Value plus(int64_t bytes) const;
  /// The address some unknown multiple of `step` bytes further on, staying within `limit` bytes if that isn't 0.
  Value vague(int64_t step, int64_t limit = 0) const;
};

template <class Node>
uint64_t identityOfNode(const Node* node) {
  return mix(0, reinterpret_cast<uintptr_t>(node));
}

inline uint64_t identityOf(const Value& value) { return mix(static_cast<uint64_t>(value.kind), value.bits); }

/// The taints of what is computed from `value`. Undefined memory holds something else on every rank.
inline Taints taintsOf(const Value& value) { return value.isUndefined() ? taint::ranked : value.taints; }

/// An unknown value that follows from `value` in the way that `how` stands for.
inline Value derive(const Value& value, uint64_t how) {
  return Value::opaque(mix(identityOf(value), how), taintsOf(value));
}
inline Value derive(const Value& left, const Value& right, uint64_t how) {
  return derive(left, mix(identityOf(right), how)).with(taintsOf(right));
}

inline Value Value::plus(int64_t bytes) const {
  constexpr int64_t largestOffset = int64_t{1} << 46;
  if (!isAddress()) return derive(*this, bytes);
  if (bytes > largestOffset || bytes < -largestOffset || std::abs(bits + bytes) > largestOffset) return vague(1);
  return {ValueKind::Pointer, isOwnRank, maybeNull, isOneOfMany, false,  isOption,    taints,
          generation,         0,         stride,    reach,       object, bits + bytes};
}

inline bool sameValue(const Value& left, const Value& right) {
  return left.kind == right.kind && left.bits == right.bits && left.object == right.object &&
         left.stride == right.stride && left.maybeNull == right.maybeNull && left.isOneOfMany == right.isOneOfMany;
}

/// Handles that calls create are integers from here up, because Fortran keeps them in integers.
constexpr int64_t firstCreatedHandle = 0x5C000000;
inline bool mayBeCreatedHandle(const Value& value) {
  return value.isInteger() && value.bits >= firstCreatedHandle && value.bits < firstCreatedHandle + 0x100000;
}

}  // namespace mpils::ranks
