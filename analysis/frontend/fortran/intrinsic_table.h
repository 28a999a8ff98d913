// What each intrinsic procedure takes and yields.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/ir/code.h"

namespace mpils::fortran {

enum class Yield : uint8_t {
  // Element by element.
  Same,
  Promoted,
  RealPart,
  Integer,
  Integer8,
  Real,
  Double,
  Complex,
  DoubleComplex,
  Logical,
  Letter,
  // Of the arguments as a whole.
  OneInteger,
  OneSize,
  OneReal,
  OneDouble,
  OneLogical,
  OneElement,
  Text,
  Reduced,    ///< An element, or with `dim` an array of one rank less.
  Counted,    ///< The same, of integers.
  Positions,  ///< An integer for each dimension, or with `dim` fewer.
  Vector,
  Other,
  Subroutine,
};

struct IntrinsicRow {
  std::string_view generic;
  std::vector<std::string_view> keywords;
  uint32_t outputs = 0;  ///< A bit for each argument that it writes.
  Yield yield = Yield::Other;
  ir::Op op = ir::Op::None;
  ir::Builtin builtin = ir::Builtin::Pure;  ///< None for a conversion.
};

const IntrinsicRow* findIntrinsic(std::string_view name);

}  // namespace mpils::fortran
