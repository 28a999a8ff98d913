#include "analysis/frontend/fortran/words.h"

#include <algorithm>
#include <cctype>

namespace mpils::fortran {
namespace {

bool isQuote(char c) { return c == '\'' || c == '"'; }

size_t closingQuote(std::string_view text, size_t open) {
  return std::min(text.find(text[open], open + 1), text.size());
}

}  // namespace

size_t wordEnd(std::string_view text, size_t at) {
  while (at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '_')) ++at;
  return at;
}

size_t groupEnd(std::string_view text, size_t open) {
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (isQuote(text[at])) {
      at = closingQuote(text, at);
    } else if (text[at] == '(' || text[at] == '[') {
      ++depth;
    } else if ((text[at] == ')' || text[at] == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return text.size();
}

bool endsInString(std::string_view line) {
  for (size_t at = 0; at < line.size() && line[at] != '!'; ++at) {
    if (isQuote(line[at])) at = closingQuote(line, at);
    if (at == line.size()) return true;
  }
  return false;
}

std::vector<std::string_view> wordsOf(std::string_view line) {
  std::vector<std::string_view> words;
  for (size_t at = 0; at < line.size() && line[at] != '!';) {
    if (std::isalpha(static_cast<unsigned char>(line[at]))) {
      words.push_back(line.substr(at, wordEnd(line, at) - at));
      at += words.back().size();
    } else {
      at = (isQuote(line[at]) ? closingQuote(line, at) : at) + 1;
    }
  }
  return words;
}

}  // namespace mpils::fortran
