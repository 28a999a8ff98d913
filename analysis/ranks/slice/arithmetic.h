// Most of a numerical code is arithmetic on arrays of real numbers. No peer, tag or count follows from its results, so
// a run needs only the places that it reads and writes, and what each result depends on.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>
#include <span>
#include <vector>

#include "analysis/ir/function.h"

namespace mpils::ranks {

/// Consecutive statements that only assign real numbers.
struct Formula {
  struct Result {
    const ir::Expr* place = nullptr;
    uint64_t inputs = 0;                 ///< A bit for each of the inputs that it depends on.
    const ir::Expr* constant = nullptr;  ///< Its value, if that reads nothing.
  };

  size_t count = 0;                     ///< Of its statements.
  std::vector<const ir::Expr*> inputs;  ///< The places that are read before it writes them, each once.
  std::vector<Result> results;          ///< One for each place that is written.
};

/// Finds the formulas of one function, in order of text.
class FormulaFinder {
 public:
  struct Found {
    size_t count = 0;                ///< Of the statements looked at. At least one.
    std::optional<Formula> formula;  ///< Empty if they are to be run as they are.
  };

  /// `isInSweep` says that a loop of unknown or great length is around them.
  Found at(std::span<const ir::Stmt> statements, bool isInSweep);

 private:
  boost::unordered_flat_set<int64_t> dataLocals_;  ///< The results of earlier formulas.
};

}  // namespace mpils::ranks
