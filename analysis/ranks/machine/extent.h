// How much of a Fortran array an access to the whole of it is sure to touch.
#pragma once

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/shape.h"

namespace mpils::ranks {

/// All of it if it is stored in one piece of known size, else its first element.
inline int64_t leadingBytes(const Shapes& shapes, const Value& array, int64_t elementSize) {
  const Shape& shape = shapes[array.isAddress() ? array.detail : 0];
  const auto count = shape.elementCount();
  const bool isDefinite = shape.isContiguous && (shape.taints & (taint::assumed | taint::guessed)) == 0;
  return isDefinite || count == 0 ? product(count, elementSize).value_or(elementSize) : elementSize;
}

}  // namespace mpils::ranks
