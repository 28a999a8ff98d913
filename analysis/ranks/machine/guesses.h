// What a rank does where communication depends on a test that is not known, and how far that can be trusted.
#pragma once

#include "analysis/ranks/machine/outline.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

/// What is around a test.
struct Surroundings {
  const Traits& function;
  const StmtOutline* loop = nullptr;  ///< The innermost of the function.
  bool isLoopCounted = false;
  int64_t iteration = 0;
  int64_t backJumps = 0;  ///< That the function has made by `goto`.
  Taints control = 0;
};

struct Guess {
  bool holds = false;
  bool isDoubtful = false;  ///< Other ranks may go another way, and no longer match this one.
  bool isOwn = false;       ///< Other ranks might answer otherwise, so what follows can't count as checked.
  bool isShared = false;    ///< The same test must get the same answer wherever it is asked again.
  bool isWorthFlipping = false;
};

Guess guessBranch(const StmtOutline& branch, const Value& condition, const Surroundings& around);
/// Whether the loop of `around` runs once more.
Guess guessIteration(const Value& condition, const Surroundings& around);

}  // namespace mpils::ranks
