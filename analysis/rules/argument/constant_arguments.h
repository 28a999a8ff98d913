// Arguments that are wrong whoever makes the call, where no run has said so.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void findBadCounts(const Context& context, std::vector<Detection>& found);
void findBadTags(const Context& context, std::vector<Detection>& found);
void findBadPeers(const Context& context, std::vector<Detection>& found);
void findNullHandles(const Context& context, std::vector<Detection>& found);
/// MPI_IN_PLACE that all ranks pass, where only the root may.
void findSharedInPlace(const Context& context, std::vector<Detection>& found);

}  // namespace mpils::rules
