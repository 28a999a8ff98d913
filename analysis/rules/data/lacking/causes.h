// What a block that the root alone runs leaves the other ranks without.
#pragma once

#include "analysis/rules/data/lacking/uses.h"

namespace mpils::rules {

bool leavesResultOnRoot(const ir::Expr& call);
/// What MPI_Get_address is given. A datatype may carry it along with any other buffer.
std::vector<const flow::Region*> addressedRegions(const flow::Facts& facts);
/// Input, and variables that nothing else has set. A value that merely differs on the root is no cause.
std::vector<Cause> causesIn(const flow::Facts& facts, const ir::Function& function, flow::NodeId branch,
                            size_t rootSide);
/// Whether the other ranks may have received it before the root reads it again.
bool isSentEarlier(const flow::Facts& facts, const Cause& cause);
/// Whether the other ranks have no value at all in its stead.
bool leavesOthersUndefined(const flow::Facts& facts, const Cause& cause);

}  // namespace mpils::rules
