// Fortran's array assignment as a stencil: `v(1:n) = u(0:n-1) + u(2:n+1)` needs the ghost cells only at its two ends.
#pragma once

#include "analysis/rules/support/exchange.h"

namespace mpils::rules {

/// Whether the statement assigns a section from sections, and only their ends touch what the exchange receives.
bool canSplitArrayStencil(const flow::Facts& facts, const Exchange& exchange, const ir::Stmt& stmt);

/// Replaces the statement by its interior, `waits`, and its two edges.
void splitArrayStencil(edit::Editor& editor, const ir::Stmt& stmt, const edit::Code& waits);

}  // namespace mpils::rules
