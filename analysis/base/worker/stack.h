// Parsers and analyses recurse as deeply as the user's code nests, which the usual 8 MB of stack can't always hold.
#pragma once

#include <cstddef>

namespace mpils::worker {

/// About as many stacks as the server has at once, for its threads or for simulated ranks.
constexpr size_t manyStacks = 16;

/// `wanted`, or less if `count` such stacks would crowd a limited address space. Else only the touched pages cost.
size_t stackBytesWithinLimit(size_t wanted, size_t count = manyStacks);
/// Gives every thread that starts from now on a large stack.
void useLargeStacks(size_t threads = manyStacks);

}  // namespace mpils::worker
