#include "analysis/edit/directive_lines.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

namespace mpils::edit {
namespace {

/// Moves the first word of `rest` into `name`.
void takeName(Directive& directive) {
  boost::trim(directive.rest);
  const size_t length = std::ranges::find_if_not(directive.rest, isWordCharacter) - directive.rest.begin();
  directive.name = directive.rest.substr(0, length);
  directive.rest = boost::trim_copy(directive.rest.substr(length));
}

/// `text` follows the `#`.
Directive preprocessorLine(Directive directive, std::string text) {
  // Fortran's scan leaves C's comments in.
  for (size_t open = 0; (open = text.find("/*")) != text.npos && text.find('"') > open;)
    text.replace(open, std::min(text.find("*/", open), text.size()) + 2 - open, " ");
  directive.rest = std::move(text);
  takeName(directive);
  Directive pragma = directive;
  takeName(pragma);
  return directive.name == "pragma" && pragma.isForThreads() ? pragma : directive;
}

/// `text` follows the comment mark. A line that continues the last of `list` is added to that.
void addFortranLine(Directive directive, const std::string& text, bool isFixedForm, std::vector<Directive>& list) {
  const std::string lower = lowerCase(text.substr(0, text.find('!')));
  const bool isSentinel = lower.starts_with('$') && (lower.size() == 1 || !std::isalpha(uint8_t(lower[1])));
  if (!isSentinel && !(lower.starts_with('$') && Directive{.name = lower.substr(1, 3)}.isForThreads())) return;
  directive.name = isSentinel ? "$" : lower.substr(1, 3);
  std::string rest = lower.substr(isSentinel ? 1 : 4);
  const bool isMarked = isFixedForm && !isSentinel && rest.find_first_not_of(" \t0") == 0;
  directive.rest = boost::trim_copy(rest.substr(isMarked));
  if (!list.empty() && list.back().name == directive.name && (isMarked || list.back().rest.ends_with('&'))) {
    list.back().rest += " " + directive.rest;
    list.back().end = directive.end;
  } else if (!directive.rest.empty()) {
    list.push_back(std::move(directive));
  }
}

/// Fortran's scan doesn't join the preprocessor's lines.
bool isEscaped(std::string_view text, size_t newline) {
  return newline < text.size() && (text[newline - 1] == '\\' || text.substr(0, newline).ends_with("\\\r"));
}

}  // namespace

std::vector<Directive> directiveLinesOf(const Scan& scan, Language language) {
  std::vector<Directive> list;
  for (size_t at = 0; at < scan.text().size(); ++at) {
    if (scan.at(at) != ByteClass::Directive) continue;
    Directive directive{.begin = uint32_t(scan.lineStart(at))};
    const char mark = scan.text()[at];
    std::string text;
    for (++at; scan.at(at) != ByteClass::Newline || (mark == '#' && isEscaped(scan.text(), at)); ++at) {
      const char letter = scan.text()[at];
      text += scan.at(at) == ByteClass::Comment || letter == '\\' || letter == '\r' || letter == '\n' ? ' ' : letter;
    }
    directive.end = at;
    if (mark == '#')
      list.push_back(preprocessorLine(std::move(directive), std::move(text)));
    else
      addFortranLine(std::move(directive), mark == 'd' || mark == 'D' ? "$ " + text : text,
                     language == Language::FortranFixed, list);
  }
  return list;
}

}  // namespace mpils::edit
