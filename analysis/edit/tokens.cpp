#include "analysis/edit/tokens.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mpils::edit {
namespace {

constexpr std::array<std::string_view, 21> pairs{"==", "!=", "<=", ">=", "/=", "++", "--", "&&", "||", "->", "=>",
                                                 "<<", ">>", "::", "+=", "-=", "*=", "|=", "&=", "^=", "%="};

size_t lengthAt(const Scan& scan, size_t offset, bool isFortran) {
  if (const std::string_view word = scan.wordAt(offset); !word.empty()) return word.size();
  const std::string_view rest = scan.text().substr(offset);
  if (isFortran && rest[0] == '.') {
    const size_t letters = scan.wordAt(offset + 1).size();
    if (letters > 0 && rest.substr(letters + 1).starts_with('.')) return letters + 2;
  }
  return std::ranges::count(pairs, rest.substr(0, 2)) > 0 ? 2 : 1;
}

}  // namespace

std::vector<Token> tokensOf(const Scan& scan, size_t begin, size_t end, bool isFortran) {
  std::vector<Token> tokens;
  bool startsLine = true;
  for (size_t at = begin; at < std::min(end, scan.text().size());) {
    const ByteClass kind = scan.at(at);
    startsLine |= kind == ByteClass::Newline;
    const bool isBlank = std::string_view(" \t\r\n\\").find(scan.text()[at]) != std::string_view::npos;
    const bool isToken = kind == ByteClass::Code || (kind == ByteClass::Directive && !isBlank) ||
                         (kind == ByteClass::String && (at == begin || scan.at(at - 1) != ByteClass::String));
    const size_t length = isToken && kind != ByteClass::String ? lengthAt(scan, at, isFortran) : 1;
    if (isToken) tokens.push_back({scan.text().substr(at, length), uint32_t(at), std::exchange(startsLine, false)});
    at += length;
  }
  return tokens;
}

size_t closerOf(const std::vector<Token>& tokens, size_t open) {
  const std::string_view opener = tokens[open].text, closer = opener == "(" ? ")" : opener == "[" ? "]" : "}";
  int depth = 0;
  for (size_t index = open; index < tokens.size(); ++index) {
    depth += (tokens[index].text == opener) - (tokens[index].text == closer);
    if (depth == 0) return index;
  }
  return tokens.size() - 1;
}

}  // namespace mpils::edit
