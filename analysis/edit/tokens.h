// The words and operators of a stretch of text, for questions about code that no parser has read.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/edit/scan.h"

namespace mpils::edit {

struct Token {
  std::string_view text;  ///< A string literal is its opening quote, and Fortran's `.and.` is one token.
  uint32_t offset = 0;
  bool startsLine = false;

  bool isWord() const { return !text.empty() && isWordCharacter(text[0]) && (text[0] < '0' || text[0] > '9'); }
  uint32_t end() const { return offset + text.size(); }
};

/// Of code and directives alike, without comments, labels and continuation marks.
std::vector<Token> tokensOf(const Scan& scan, size_t begin, size_t end, bool isFortran);
/// The index of the token that closes the bracket at `open`, or of the last token.
size_t closerOf(const std::vector<Token>& tokens, size_t open);

}  // namespace mpils::edit
