// Finds where ranks act on a value that only one rank has. Computing with it is harmless, and common: every rank
// divides the total and the root prints it. It does harm once it is sent, printed or steers the work.
#pragma once

#include "analysis/flow/facts.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

/// What gives one rank a value that the others lack.
struct Cause {
  ir::Site site;  ///< The reduction or gather, or the write in the root's block.
  const flow::Region* region = nullptr;
  ir::Site test;  ///< That picks the root. Empty for a collective.
  bool isInput = false;
};

/// A call that shares another value of the same block.
struct Sibling {
  ir::Site call;
  const ir::Expr* argument = nullptr;
  const flow::Region* region = nullptr;
};

struct LackingUse {
  Cause cause;
  ir::Site use;
  std::string how;        ///< "in the MPI_Reduce", "as a loop bound".
  bool isDirect = false;  ///< The value itself is used, and not one computed from it.
  ir::Site wrapperCall;   ///< By which the value left the function of its cause, if it did.
  std::vector<Sibling> siblings;
};

/// The first for each cause and wrapper call. Worked out once.
const std::vector<LackingUse>& lackingUsesOf(const flow::Facts& facts);
/// "the other ranks use it as a loop bound on line 9".
std::string describeUse(const Context& context, const LackingUse& use, ir::Site reader);

}  // namespace mpils::rules
