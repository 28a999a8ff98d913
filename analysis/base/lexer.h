// Steps through source text that no parser has read: inactive code, syntax errors, and files that are only skimmed.
// It knows nothing of Fortran's columns, and takes any bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mpils {

constexpr bool isWordCharacter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_';
}
std::string lowerCase(std::string_view text);
std::string upperCase(std::string_view text);

/// After the letters, digits and underscores from `at` on.
size_t wordEnd(std::string_view text, size_t at);
/// After the string or character literal that opens at `at`, or at the end of its line if it isn't closed there.
size_t literalEnd(std::string_view text, size_t at, bool isFortran);
/// After the comment that opens at `at`, and `at` itself if none does.
size_t commentEnd(std::string_view text, size_t at, bool isFortran);
/// After the bracket that closes the one at `open`, or the end of the text.
size_t groupEnd(std::string_view text, size_t open, bool isFortran);

/// Removes the blanks, comments and spliced line ends that `text` begins with.
void skipGap(std::string_view& text, bool isFortran);
/// Removes a gap and then a word, a literal, a line end or one other character, and returns that. Empty at the end.
std::string_view takeToken(std::string_view& text, bool isFortran);
/// The names in some Fortran, outside its strings and comments.
std::vector<std::string_view> fortranNamesIn(std::string_view text);
/// Whether a string is still open at the end of a line of Fortran.
bool endsInString(std::string_view line);

}  // namespace mpils
