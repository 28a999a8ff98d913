// What code may do, as far as that decides whether it is run, summarised or guessed.
#pragma once

#include <vector>

#include "analysis/ir/function.h"

namespace mpils::ranks {

/// Loops of at most this many passes usually run over neighbours, directions or levels, each of which matters.
constexpr int64_t shortLoop = 12;

struct Traits {
  bool communicates = false;    ///< May make an MPI call that changes MPI's state.
  bool pointToPoint = false;    ///< Such a call that is not collective.
  bool storesIntegers = false;  ///< Into an array or through a pointer: it may be building a table of neighbours.
  bool loopsLong = false;       ///< Has a loop that is not known to be short.
  bool breaks = false;
  bool continues = false;
  bool returns = false;
  bool jumps = false;  ///< To a label outside.

  bool escapes() const { return breaks || continues || returns || jumps; }
  void add(const Traits& other);
  friend bool operator==(const Traits&, const Traits&) = default;
};

/// Those of code without its callees.
struct OwnTraits {
  Traits traits;
  std::vector<ir::Type> storedRecords;  ///< Each counts as storing integers, unless it holds only real numbers.

  /// Of the one node, without its operands.
  void add(const ir::Expr& expr);
};

OwnTraits ownTraitsOf(const ir::Function& function);

/// Whether it is no loop over the dimensions of space, the unknowns of a cell or the like. `loop` is one of `siblings`.
bool isLongLoop(const std::vector<ir::Stmt>& siblings, const ir::Stmt& loop, int64_t mostPasses = shortLoop);

/// Whether the call changes MPI's state, unlike a query or a timer.
bool isStateful(const mpi::Routine& routine);

}  // namespace mpils::ranks
