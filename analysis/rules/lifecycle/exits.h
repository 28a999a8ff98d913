// The ways out of `main` that surely follow MPI_Init, and that no MPI_Finalize can precede. No run is needed.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

void findUnfinalizedExits(const Context& context, std::vector<Detection>& found);
std::vector<Fix> finalizeBeforeExit(const Context& context, const Detection& detection);

}  // namespace mpils::rules
