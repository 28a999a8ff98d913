// A star is a root's loop over the other ranks with one message for each. The runs show who talks to whom, and the loop
// may do other things too, which a construct may not.
#pragma once

#include "analysis/rules/rule.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

/// The calls have one datatype and communicator and no status that is read. `leaf` stands in one arm of a branch that
/// all ranks reach and `loop` in the other, so each rank would make a collective in their place once.
struct Star {
  ir::Site hub;   ///< The root's call.
  ir::Site leaf;  ///< That of the others.
  bool gathers = false;
  ir::CountedLoop loop;
  const ir::Expr* root = nullptr;

  const ir::Site& send() const { return gathers ? leaf : hub; }
  const ir::Site& receive() const { return gathers ? hub : leaf; }
};

/// In the order of the hubs' text.
std::vector<Star> findStars(const Context& context);

}  // namespace mpils::rules
