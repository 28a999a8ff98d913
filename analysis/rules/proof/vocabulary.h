// The words that mean the same in any unread code. A word that isn't listed here may mean anything.
#pragma once

#include <string_view>

namespace mpils::rules {

/// A keyword, a constant or type of MPI, or a routine of the language that changes none of its arguments.
bool isInertWord(std::string_view word, bool isFortran);
/// Opens a statement that only prints what follows.
bool startsOutput(std::string_view word, bool isFortran);
bool isJump(std::string_view word, bool isFortran);

}  // namespace mpils::rules
