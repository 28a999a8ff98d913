// Blocking calls that stand together, and what it takes to post them all and wait later.
#pragma once

#include <vector>

#include "analysis/edit/editor.h"
#include "analysis/flow/facts.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

/// Neighbouring statements of one body: blocking calls, and `if`s that hold nothing but blocking sends and receives.
struct Exchange {
  struct Call {
    const ir::Stmt* stmt = nullptr;
    const ir::Expr* expr = nullptr;
    bool isGuarded = false;
  };

  const ir::Function* function = nullptr;
  const edit::Body* body = nullptr;
  size_t begin = 0;
  size_t end = 0;
  std::vector<Call> calls;

  const ir::Stmt& last() const { return (*body)[end - 1]; }
};

/// The calls from `begin` on that could be pending together. A collective stands alone. Empty if there are none.
Exchange exchangeAt(const flow::Facts& facts, const ir::Function& function, const edit::Body& body, size_t begin);

/// What the call does to its buffers alone.
flow::Effects bufferEffects(const flow::Facts& facts, const ir::Site& call);
/// Whether neither depends on the other, and the statement does nothing that the world could notice or that jumps.
bool isIndependent(const flow::Facts& facts, const ir::Site& call, const ir::Stmt& stmt);
/// Why `isIndependent` doesn't hold: "`u` is written on line 52".
std::string describeDependence(const flow::Facts& facts, const ir::Site& call, const ir::Stmt& stmt);
/// Whether a Fortran compiler passes the buffer itself, and not a copy. True of any C variable.
bool isPassedInPlace(const flow::Facts& facts, const ir::Function& function, const ir::Expr& address);

/// A Fortran compiler doesn't know that a start reads these calls' buffers, or that a wait changes them. Local ones are
/// made asynchronous, and the statements that come back, to go beside the start or the wait, protect the others.
edit::Code protectBuffers(const flow::Facts& facts, edit::Editor& editor, const std::vector<const ir::Expr*>& calls);

/// Makes the calls nonblocking and returns the statements that complete them. A lone receive moves before `postBefore`
/// if that is given.
edit::Code postExchange(const flow::Facts& facts, edit::Editor& editor, const Exchange& exchange,
                        const ir::Stmt* postBefore = nullptr);

/// Whether the code reads or writes memory that may be touched behind its back.
bool touchesExposed(const flow::Facts& facts, const flow::Effects& effects);

}  // namespace mpils::rules
