// A stencil loop needs the ghost cells only in its first and last iteration, so the others can run while they travel.
#pragma once

#include "analysis/rules/support/exchange.h"

namespace mpils::rules {

/// Whether the iterations of `loop` are independent, and only the outermost two touch what the exchange receives.
bool canSplitStencil(const flow::Facts& facts, const Exchange& exchange, const ir::CountedLoop& loop);

/// Replaces the loop by its interior, `waits`, and its two edges.
void splitStencil(edit::Editor& editor, const ir::CountedLoop& loop, const edit::Code& waits);

}  // namespace mpils::rules
