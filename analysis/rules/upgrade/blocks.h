// Collectives take one array with a block for each rank. These tell which such block a message's buffer is.
#pragma once

#include "analysis/rewrite/editor.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {

/// The buffer's offset from the start of its array, in units of its count, if that is a known whole number.
std::optional<int64_t> blockOf(const flow::Facts& facts, Values& values, const ir::Function& function,
                               const BufferArgument& buffer);

/// What passes the whole array that the buffer lies in.
std::string wholeArray(rewrite::Editor& editor, const BufferArgument& buffer);

}  // namespace mpils::rules
