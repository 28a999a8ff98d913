#include "analysis/ir/program.h"

namespace mpils::ir {

std::string_view textOf(const Program& program, const Function& function, Span span) {
  const Location place = function.locate(span);
  const SourceText* text = program.source(place.path);
  return text ? text->slice(place.begin, place.end) : std::string_view();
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
