// What ranks run in place of a function: the code that can affect a peer, a tag, a count, a guard or a pending buffer.
//
// Formulas are cut down to their reads and writes, printed text is left out, and spans give way to node numbers. So two
// versions of a function that differ only in those, in comments or in layout have one slice, and share their runs.
#pragma once

#include <memory>
#include <vector>

#include "analysis/ir/function.h"
#include "analysis/ranks/slice/traits.h"

namespace mpils::ranks {

/// An expression of a slice has its number for a span: {number, -1}. Statements are numbered too, in order of text.
constexpr bool isNodeNumber(ir::Span span) { return span.end < 0; }

struct Slice {
  std::shared_ptr<const ir::Function> original;
  std::shared_ptr<const ir::Function> code;
  std::vector<const ir::Expr*> origins;  ///< In `original`, by node number.
  OwnTraits traits;
};

enum class Formulas : uint8_t { CutDown, Computed };

/// Memoised. `function` is interned.
std::shared_ptr<const Slice> sliceOf(const std::shared_ptr<const ir::Function>& function, Formulas formulas);

}  // namespace mpils::ranks
