// The bounds and strides of Fortran arrays, which travel with their addresses.
#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <optional>
#include <unordered_map>

#include "analysis/ir/type.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

struct Dimension {
  std::optional<int64_t> lower = 1;
  std::optional<int64_t> extent;
  std::optional<int64_t> stride;  ///< In bytes.

  friend bool operator==(const Dimension&, const Dimension&) = default;
};

struct Shape {
  boost::container::small_vector<Dimension, 3> dimensions;
  Taints taints = 0;  ///< Of the bounds.
  bool isContiguous = true;

  std::optional<int64_t> elementCount() const;
  /// Sets the strides of an array that is stored in one piece.
  void pack(int64_t elementSize);
  /// The byte offset of each element in array element order; empty if they are unknown or more than `most`.
  std::optional<std::vector<int64_t>> offsets(int64_t most) const;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Numbers the shapes, so that a Value can carry one.
class Shapes {
 public:
  uint32_t add(const Shape& shape);
  /// The shape of an array type; its extents are unknown unless they are constant.
  uint32_t of(ir::Type array);
  const Shape& operator[](uint32_t index) const { return shapes_[index]; }

 private:
  std::deque<Shape> shapes_{1};
  std::unordered_multimap<uint64_t, uint32_t> byHash_;
  std::unordered_map<const ir::TypeInfo*, uint32_t> byType_;
};

}  // namespace mpils::ranks
