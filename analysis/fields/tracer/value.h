// What the tracer knows of a value. Integers and addresses are exact, but for the axes of the loops around them.
#pragma once

#include <boost/container/flat_map.hpp>
#include <memory>

#include "analysis/fields/trace.h"

namespace mpils::fields {

struct Object;

/// One dimension of a Fortran array.
struct Dimension {
  int64_t lower = 1;
  std::optional<int64_t> extent;
  std::optional<int64_t> stride;  ///< In bytes.
  Axis axis;                      ///< What a sweep over it would be.
};
using Shape = std::vector<Dimension>;

/// The data that a value was computed from.
struct Sources {
  std::vector<Read> reads;
  std::vector<Ingredient> ingredients;
};

struct Value {
  enum class Kind : uint8_t { Unknown, Integer, Real, Pointer };

  Kind kind = Kind::Unknown;
  bool fromRank : 1 = false;
  bool fromSize : 1 = false;
  bool isSize : 1 = false;
  bool varies : 1 = false;     ///< It is no constant, though it may have no sources.
  bool isCopy : 1 = false;     ///< Of its one read.
  bool isElement : 1 = false;  ///< It points into an array.
  bool isVague : 1 = false;    ///< It points somewhere into `object`.
  bool isOwner : 1 = false;    ///< A vector's or an allocatable's pointer, whose target a copy duplicates.
  int64_t number = 0;          ///< Or the offset into `object`.
  double real = 0;
  ir::Poly steps;  ///< Added to `number`.
  Object* object = nullptr;
  std::shared_ptr<const Shape> shape;
  std::shared_ptr<const Sources> sources;

  static Value integer(int64_t number) { return {.kind = Kind::Integer, .number = number}; }
  static Value unknown() { return {.varies = true}; }

  bool isInteger() const { return kind == Kind::Integer; }
  bool isPointer() const { return kind == Kind::Pointer; }
  bool isFixed() const { return steps.terms().empty(); }
  bool isShare() const { return fromRank || fromSize; }
  std::optional<int64_t> constant() const { return isInteger() && isFixed() ? std::optional(number) : std::nullopt; }
  std::optional<bool> truth() const {
    if (isPointer()) return true;
    return constant() ? std::optional(number != 0) : std::nullopt;
  }
};

struct Object {
  /// Integers or pointers that a sweep has stored.
  struct Table {
    Section section;
    Value value;
  };
  struct Cell {
    Value value;
    bool isElement = false;
    size_t firstAxis = 0;  ///< The number of axes when it was last set afresh.
  };

  uint64_t lineage = 0;
  int64_t size = 0;  ///< 0 if it is not known.
  bool isZeroed = false;
  bool isBlurred = false;  ///< Elements that are not in `cells` or `tables` may have been set.
  std::optional<ArrayId> array;
  boost::container::flat_map<int64_t, Cell> cells;
  std::vector<Table> tables;
};

}  // namespace mpils::fields
