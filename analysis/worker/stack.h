// Parsers and analyses recurse as deeply as the user's code nests, which the usual 8 MB of stack can't always hold.
#pragma once

namespace mpils::worker {

/// Gives every thread that starts from now on a large stack. Only the pages that it touches cost memory.
void useLargeStacks();

}  // namespace mpils::worker
