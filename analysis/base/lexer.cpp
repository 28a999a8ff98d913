#include "analysis/base/lexer.h"
#include <algorithm>
#include <cctype>

namespace mpils {
namespace {

constexpr size_t npos = std::string_view::npos;

bool isQuote(char letter) { return letter == '"' || letter == '\''; }

/// Of C++'s `R"mark(...)mark"`, or npos.
size_t rawLiteralEnd(std::string_view text, size_t quote) {
  if (text[quote] != '"' || quote == 0 || text[quote - 1] != 'R') return npos;
  const size_t open = text.find_first_of("(\n", quote);
  if (open == npos || text[open] != '(') return npos;
  const std::string closer = ")" + std::string(text.substr(quote + 1, open - quote - 1)) + "\"";
  const size_t close = text.find(closer, open);
  return close == npos ? npos : close + closer.size();
}

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string upperCase(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return result;
}

size_t wordEnd(std::string_view text, size_t at) {
  while (at < text.size() && isWordCharacter(text[at])) ++at;
  return at;
}

size_t literalEnd(std::string_view text, size_t at, bool isFortran) {
  if (const size_t end = isFortran ? npos : rawLiteralEnd(text, at); end != npos) return end;
  const char quote = text[at++];
  while (at < text.size() && text[at] != quote && text[at] != '\n') at += !isFortran && text[at] == '\\' ? 2 : 1;
  return std::min(text.size(), at + (at < text.size() && text[at] != '\n'));
}

size_t commentEnd(std::string_view text, size_t at, bool isFortran) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with(isFortran ? "!" : "//")) return std::min(text.find('\n', at), text.size());
  if (isFortran || !rest.starts_with("/*")) return at;
  const size_t close = text.find("*/", at + 2);
  return close == npos ? text.size() : close + 2;
}

size_t groupEnd(std::string_view text, size_t open, bool isFortran) {
  std::string_view rest = text.substr(open);
  for (int depth = 0; !rest.empty();) {
    const std::string_view token = takeToken(rest, isFortran);
    depth += (token == "(" || token == "[") - (token == ")" || token == "]");
    if (depth == 0) break;
  }
  return text.size() - rest.size();
}

void skipGap(std::string_view& text, bool isFortran) {
  for (size_t length = 1; length > 0 && !text.empty(); text.remove_prefix(length)) {
    const char first = text[0];
    if (first == '\\') {
      length = text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
    } else if (first == '/' || first == '!') {
      length = commentEnd(text, 0, isFortran);
    } else {
      length = first == ' ' || (first >= '\t' && first <= '\r' && first != '\n');
    }
  }
}

std::string_view takeToken(std::string_view& text, bool isFortran) {
  skipGap(text, isFortran);
  if (text.empty()) return {};
  const size_t length = isQuote(text[0]) ? literalEnd(text, 0, isFortran) : std::max<size_t>(wordEnd(text, 0), 1);
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(length);
  return token;
}

std::vector<std::string_view> fortranNamesIn(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::string_view token = takeToken(text, true); !token.empty(); token = takeToken(text, true)) {
    // A label may touch its statement.
    token.remove_prefix(std::min(token.find_first_not_of("0123456789_"), token.size()));
    if (!token.empty() && isWordCharacter(token[0])) names.push_back(token);
  }
  return names;
}

bool endsInString(std::string_view line) {
  std::string_view last;
  for (std::string_view token = takeToken(line, true); !token.empty(); token = takeToken(line, true)) last = token;
  return !last.empty() && isQuote(last[0]) && (last.size() == 1 || last.back() != last[0]);
}

}  // namespace mpils
