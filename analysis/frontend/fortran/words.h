// Small steps through Fortran text, for the places where there is no parse tree: inactive code and syntax errors.
#pragma once

#include <string_view>
#include <vector>

namespace mpils::fortran {

/// After the letters, digits and underscores from `at` on.
size_t wordEnd(std::string_view text, size_t at);
/// After the bracket that closes the one at `open`, or the end of the text.
size_t groupEnd(std::string_view text, size_t open);
/// The names in one line, outside its strings and its comment.
std::vector<std::string_view> wordsOf(std::string_view line);
/// Whether a string is still open at the end of a line.
bool endsInString(std::string_view line);

}  // namespace mpils::fortran
