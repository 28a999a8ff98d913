// Collectives take one array with a block for each rank, where a message names one block of it.
#pragma once

#include "analysis/edit/editor.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

/// The array or pointer under an address's subscripts and offsets.
const ir::Expr& arrayOf(const ir::Expr& address);

/// What passes the whole array that the buffer lies in.
std::string wholeArray(edit::Editor& editor, const ir::BufferArgument& buffer);

}  // namespace mpils::rules
