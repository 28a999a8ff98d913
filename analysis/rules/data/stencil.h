// Recognises a sweep over one rank's block of an array that also reads the elements next to each one.
#pragma once

#include "analysis/flow/facts.h"

namespace mpils::rules {

struct Stencil {
  const ir::Function* function = nullptr;
  const ir::Stmt* sweep = nullptr;  ///< The loop over the block, or an assignment of array sections.
  const ir::Expr* first = nullptr;  ///< The block's bounds in the dimension that is divided among the ranks.
  const ir::Expr* limit = nullptr;
  int limitOffset = 0;
  const ir::Expr* variable = nullptr;  ///< Of the loop.
  const flow::Region* array = nullptr;

  size_t dimension = 0;
  const ir::Expr* below = nullptr;  ///< The element read before the block's first, or null.
  const ir::Expr* above = nullptr;
  bool isFlat = false;  ///< The subscript also holds other dimensions, as in `u[i * n + j]`.
  int64_t width = 0;    ///< How far they reach.
};

/// Only those whose bounds are a rank's whole share, so that the neighbours of its ends lie outside it.
std::vector<Stencil> findStencils(const flow::Facts& facts, const ir::Function& function);
/// The `c` of an `i + c` or `i - c` in the subscript, 0 for a plain `i`, nothing without `i`.
std::optional<int64_t> shiftOf(const ir::Expr& subscript, const ir::Expr& variable);
/// The subscripts of an element, in the order written.
std::vector<const ir::Expr*> subscriptsOf(const ir::Expr& element);

}  // namespace mpils::rules
