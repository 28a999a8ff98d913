#include "analysis/ir/program.h"

#include <algorithm>
#include <cctype>

namespace mpils::ir {

const Function* Program::functionAt(const Location& place) const {
  const auto found = std::ranges::find_if(functions, [&](const Function* function) {
    const Location& whole = locate(*function);
    return whole.path == place.path && whole.contains(place.begin);
  });
  return found == functions.end() ? nullptr : *found;
}

const Function& Program::replace(const Function& old, Function changed) {
  const PlacedFunction& placed =
      *replacements.emplace_back(std::make_shared<PlacedFunction>(intern(std::move(changed)), locate(old)));
  places.emplace(placed.get(), &placed);
  std::ranges::replace(functions, &old, placed.get());
  functionsByName[old.name] = placed.get();
  if (entry == &old) entry = placed.get();
  return *placed;
}

Program programOf(const std::shared_ptr<const Unit>& unit) {
  Program program{.units = {unit}};
  for (const PlacedFunction& function : unit->functions) {
    program.places.emplace(function.get(), &function);
    if (program.functionsByName.emplace(function->name, function.get()).second)
      program.functions.push_back(function.get());
    if (function->isMain) program.entry = function.get();
  }
  for (const Global& global : unit->globals) program.globals.emplace(global.name, &global);
  for (const Record& record : unit->records) program.records.emplace(record.name, &record);
  return program;
}

std::string_view textOf(const Program& program, const Function& function, Span span) {
  const Location place = program.locate(function, span);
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
