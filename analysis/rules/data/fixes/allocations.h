// Whether the ranks that are to receive an array have room for it.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// The expression that allocates what the address points to, if all ranks run it and nothing else sets the pointer.
const ir::Expr* allocationOnAllRanks(const Context& context, const ir::Function& function, const ir::Expr& address);

}  // namespace mpils::rules
