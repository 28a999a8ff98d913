// Finds a wait that is missing between two statements of one function, however the rest of the program uses the
// request.
#pragma once

#include <vector>

#include "analysis/rules/request/request_flow.h"

namespace mpils::rules {

/// Posts whose request is posted again, or whose receive buffer is read, while nothing between looks at the request.
void addSkippedWaits(const flow::Facts& facts, const ir::Function& function, std::vector<RequestFault>& faults);

}  // namespace mpils::rules
