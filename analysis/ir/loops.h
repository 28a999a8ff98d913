// Fortran's DO and C's usual `for` in one form.
#pragma once

#include <optional>

#include "analysis/ir/code.h"

namespace mpils::ir {

struct CountedLoop {
  const Stmt* loop = nullptr;     ///< The statement that has the body.
  const Stmt* written = nullptr;  ///< The one that has the text: for a plainLoop in C, the Block around `loop`.
  const Expr* variable = nullptr;
  const Expr* first = nullptr;
  const Expr* limit = nullptr;
  int limitOffset = 0;            ///< Added to `limit` for the last value: -1 for `i < n`.
  std::optional<int64_t> stride;  ///< Empty if it is not a constant.

  bool includesLimit() const { return limitOffset == 0; }
};

/// What the loop's own statement says, which in C leaves `first` null. The body may still change the variable.
std::optional<CountedLoop> counterOf(const Stmt& loop);
/// With `first`. `loop` is one of `siblings`.
std::optional<CountedLoop> countedLoop(const std::vector<Stmt>& siblings, const Stmt& loop);
/// A Do, or the Block of a `for`, that goes up by one and whose body leaves the variable alone.
std::optional<CountedLoop> plainLoop(const Stmt& written);

bool assignsTo(const std::vector<Stmt>& body, const Expr& place);

}  // namespace mpils::ir
