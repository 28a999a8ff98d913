// Finds where ranks act on a value that only one rank has. Computing with it is harmless, and common: every rank
// divides the total and the root prints it. It does harm once it is sent, printed or steers the work.
#pragma once

#include "analysis/flow/facts.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

struct LackingUse {
  flow::Spread spread;  ///< Its `lacking` is the cause.
  ir::Site use;
  std::string how;  ///< "in the MPI_Reduce", "as a loop bound".
};

/// The first for each variable and cause.
std::vector<LackingUse> findLackingUses(const Context& context);
/// "rank 0 has 'n', but the other ranks use it as a loop bound on line 9".
std::string describeUse(const Context& context, const LackingUse& use);

/// The expression that allocates what the address points to, if all ranks run it and nothing else sets the pointer.
const ir::Expr* allocationOnAllRanks(const Context& context, const ir::Function& function, const ir::Expr& address);

}  // namespace mpils::rules
