#include "analysis/ranks/machine/guesses.h"

namespace mpils::ranks {
namespace {

constexpr int64_t guessedIterations = 2;

bool prefersBody(const StmtOutline& branch, const Surroundings& around) {
  const Traits& body = branch.body.traits;
  const Traits& otherwise = branch.otherwise.traits;
  if (body.escapes() == otherwise.escapes()) return body.communicates || !otherwise.communicates;
  const Arm& leaving = body.escapes() ? branch.body : branch.otherwise;
  bool leaves = false;
  if (leaving.jumpsBack) {
    leaves = around.backJumps == 0;
  } else if (leaving.traits.breaks || leaving.traits.jumps ||
             (leaving.traits.returns && around.loop && !around.isLoopCounted)) {
    // Going round once and then leaving reaches the code of the loop and the code after it.
    leaves = around.loop ? around.iteration > 0 : around.backJumps > 0;
  }
  return leaves == body.escapes();
}

}  // namespace

Guess guessBranch(const StmtOutline& branch, const Value& condition, const Surroundings& around) {
  const Traits& body = branch.body.traits;
  const Traits& otherwise = branch.otherwise.traits;
  const bool escapes = body.escapes() || otherwise.escapes();
  const bool steersLoop = escapes && (around.loop || around.backJumps > 0 || branch.body.jumpsBack);
  const bool mayDiffer = taintsOf(condition) & (taint::control | taint::foreign);

  const Traits& skipped =
      around.loop && !branch.whole.returns && !branch.whole.jumps ? around.loop->whole : around.function;
  const bool affectsMessages = body.pointToPoint || otherwise.pointToPoint || (escapes && skipped.pointToPoint);
  // All ranks making the same guess is sound while it only decides whether they all take part in a collective.
  const bool isAlike = !affectsMessages && !(body.communicates && otherwise.communicates);
  const bool isDoubtful = (around.control & taint::ranked) || (mayDiffer && !isAlike);
  // An unknown routine's error code leads out of a function on all ranks or on none, for all that can be told.
  const bool isErrorCheck =
      !body.communicates && !otherwise.communicates && (taintsOf(condition) & taint::control) == 0;
  return {.holds = prefersBody(branch, around),
          .isDoubtful = isDoubtful,
          .isOwn = mayDiffer && !isErrorCheck,
          .isShared = !steersLoop && condition.isOpaque(),
          .isWorthFlipping = !mayDiffer && !isDoubtful};
}

Guess guessIteration(const Value& condition, const Surroundings& around) {
  // That a loop with the same bounds everywhere runs at all is no bold guess. How often it runs is, if it counts:
  // other code may rely on that count, while nothing can foresee the end of a loop that runs until convergence.
  const bool mayDiffer = (taintsOf(condition) | around.control) & taint::control;
  const bool isBold = around.loop->whole.pointToPoint ? mayDiffer || (around.iteration > 0 && around.isLoopCounted)
                                                      : (around.control & taint::ranked) != 0;
  return {.holds = around.iteration < guessedIterations,
          .isDoubtful = isBold,
          .isOwn = (taintsOf(condition) & taint::control) != 0};
}

}  // namespace mpils::ranks
