#include "analysis/ir/program.h"

#include <cctype>

namespace mpils::ir {

std::string_view textOf(const Program& program, const Function& function, Span span) {
  const Location place = function.locate(span);
  const SourceText* text = program.source(place.path);
  return text ? text->slice(place.begin, place.end) : std::string_view();
}

std::string quote(const Program& program, const Site& site) {
  constexpr size_t longest = 60;
  std::string text;
  for (const char letter : textOf(program, *site.function, site.expr->span)) {
    const bool isBlank = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (isBlank && text.size() >= longest) return "`" + text + " …`";
    if (!isBlank || !text.ends_with(' ')) text += isBlank ? ' ' : letter == '`' ? '\'' : letter;
  }
  return text.empty() ? "a value" : "`" + text + "`";
}

std::string describeLine(const Program& program, const Location& place, Name readerPath) {
  const std::string& path = place.path.str();
  std::string file = path.substr(path.rfind('/') + 1);
  const SourceText* text = program.source(place.path);
  if (!text) return file;
  const std::string line = "line " + std::to_string(text->lineOf(place.begin));
  return place.path == readerPath ? line : line + " of " + file;
}

}  // namespace mpils::ir
