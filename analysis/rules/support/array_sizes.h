// How many elements an array is declared or allocated with, as a polynomial.
#pragma once

#include "analysis/rules/support/symbols.h"

namespace mpils::rules {

struct ArraySize {
  ir::Poly elements;
  ir::Site source;  ///< The allocation, or the first of the declared bounds.
};

/// In terms that compare with `wanted`, a number of elements where `variable` is used. Empty if either may change.
std::optional<ArraySize> sizeOf(const flow::Facts& facts, Symbols& symbols, ir::Site variable, const ir::Poly& wanted);
/// For lengths above one. It takes the same variables on both sides, as others may be tied to them.
bool exceeds(const ir::Poly& wanted, const ir::Poly& size);

}  // namespace mpils::rules
