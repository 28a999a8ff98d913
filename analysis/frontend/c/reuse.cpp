#include "analysis/frontend/c/reuse.h"

#include <algorithm>

#include "analysis/ir/mentions.h"

namespace mpils::frontend {
namespace {

bool encloses(const Location& outer, const Location& inner) {
  return outer.path == inner.path && outer.begin <= inner.begin && inner.end <= outer.end;
}

/// Macros that are defined or undefined there last beyond the function.
bool changesMacros(std::string_view text) {
  for (size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
    const std::string_view directive = text.substr(std::min(text.find_first_not_of(" \t", at + 1), text.size()));
    if (directive.starts_with("define") || directive.starts_with("undef") || directive.starts_with("include"))
      return true;
  }
  return false;
}

/// Clang spells a closure among template arguments by its line and column.
bool isNamedByPlace(Name name) { return name.str().find("(lambda at ") != std::string::npos; }

}  // namespace

BodyReuse::BodyReuse(const PreviousParse& previous, std::string_view text)
    : previous_(previous), change_(changeBetween(previous.text, text)), hollowText_(text) {
  const ir::Unit& unit = previous.lowered.unit;
  if (previous.lowered.hasErrorsInInstances ||
      std::ranges::any_of(unit.functions, isNamedByPlace, [](const auto& function) { return function->name; }) ||
      std::ranges::any_of(unit.records, isNamedByPlace, &ir::Record::name)) {
    return;
  }
  edited_ = findEdited(text);
  if (!edited_) return;
  const size_t removed = change_.end - change_.begin;
  const bool linesMoved = std::ranges::count(std::string_view(previous.text).substr(change_.begin, removed), '\n') !=
                          std::ranges::count(text.substr(change_.begin, removed + change_.growth), '\n');
  for (const auto& function : unit.functions) {
    if (!isReusable(function, linesMoved)) continue;
    reusable_[moved(function.locate(function->nameSpan)).begin] = &function;
    hollow(moved(function.locate(function->bodySpan)));
  }
}

void BodyReuse::hollow(const Location& body) {
  if (body.begin == 0 || body.end <= body.begin || body.end >= hollowText_.size()) return;
  const std::string_view code = std::string_view(hollowText_).substr(body.begin, body.end - body.begin);
  // Directives count even in a skipped body, and the handlers of a function-try-block are part of its span.
  if (hollowText_[body.begin - 1] != '{' || hollowText_[body.end] != '}' || code.find('#') != std::string_view::npos ||
      code.find("catch") != std::string_view::npos) {
    return;
  }
  std::replace_if(
      hollowText_.begin() + body.begin, hollowText_.begin() + body.end,
      [](char each) { return each != '\n' && each != '\r'; }, ' ');
}

const ir::PlacedFunction* BodyReuse::findEdited(std::string_view text) const {
  const Lowered& lowered = previous_.lowered;
  for (const auto& function : lowered.unit.functions) {
    const Location body = function.locate(function->bodySpan);
    if (!lowered.selfContained.contains(function->name) ||
        !encloses(body, {lowered.unit.path, change_.begin, change_.end}))
      continue;
    const size_t length = body.end - body.begin;
    const bool isSafe = !changesMacros(std::string_view(previous_.text).substr(body.begin, length)) &&
                        !changesMacros(text.substr(body.begin, length + change_.growth));
    return isSafe ? &function : nullptr;
  }
  return nullptr;
}

bool BodyReuse::isReusable(const ir::PlacedFunction& function, bool linesMoved) const {
  const Lowered& lowered = previous_.lowered;
  const Location& place = function.location;
  if (place.path != lowered.unit.path || &function == edited_ || !lowered.selfContained.contains(function->name))
    return false;
  const auto isInside = [&](const Location& other) { return other.path == place.path && place.contains(other.begin); };
  if (std::ranges::any_of(lowered.errors, isInside, &ParseError::location)) return false;
  return !linesMoved || place.end <= change_.begin || std::ranges::none_of(lowered.lineNumbers, isInside);
}

Location BodyReuse::moved(Location place) const {
  return place.path == previous_.lowered.unit.path ? change_.moved(place) : place;
}

bool BodyReuse::takeOver(uint32_t nameOffset) {
  const auto found = reusable_.find(nameOffset);
  if (found != reusable_.end()) skipped_.push_back(found->second);
  return found != reusable_.end();
}

void BodyReuse::carry(const ir::PlacedFunction& function, Lowered& result) const {
  const Lowered& old = previous_.lowered;
  const Location& place = function.location;
  if (old.selfContained.contains(function->name)) result.selfContained.insert(function->name);
  if (!function->hasErrors) result.soundRanges.push_back(moved(place));
  for (auto at = old.mpiCallees.lower_bound({place.path, place.begin, 0});
       at != old.mpiCallees.end() && encloses(place, *at); ++at) {
    result.mpiCallees.insert(moved(*at));
  }
  for (const Location& number : old.lineNumbers) {
    if (encloses(place, number)) result.lineNumbers.push_back(moved(number));
  }
  for (const ir::LostCall& call : old.hiddenCalls) {
    if (encloses(place, call.location)) result.hiddenCalls.push_back({call.routine, call.reason, moved(call.location)});
  }
}

bool BodyReuse::complete(Lowered& result) const {
  if (skipped_.size() != reusable_.size()) return false;
  if (skipped_.empty()) return true;
  const ir::Unit& old = previous_.lowered.unit;
  const auto isEdited = [&](const auto& function) { return function.location == moved(edited_->location); };
  if (std::ranges::none_of(result.unit.functions, isEdited) || result.guessedTypes != previous_.lowered.guessedTypes)
    return false;

  std::unordered_map<Name, const ir::PlacedFunction*> functions;
  std::unordered_map<Name, const ir::Global*> globals;
  std::unordered_map<Name, const ir::Record*> records;
  std::vector<Name> pending;
  std::set<Location> skippedPlaces;
  for (const ir::PlacedFunction* skipped : skipped_) skippedPlaces.insert(skipped->location);
  const auto isInSkipped = [&](const Location& place) {
    const auto after = skippedPlaces.upper_bound({place.path, place.begin, UINT32_MAX});
    return after != skippedPlaces.begin() && encloses(*std::prev(after), place);
  };
  for (const auto& function : old.functions) {
    functions[function->name] = &function;
    if (isInSkipped(function.location)) pending.push_back(function->name);
  }
  for (const ir::Global& global : old.globals) {
    globals[global.name] = &global;
    if (isInSkipped(global.location)) pending.push_back(global.name);
  }
  for (const ir::Record& record : old.records) {
    records[record.name] = &record;
    if (result.recordNames.insert(record.name).second) result.unit.records.push_back(record);
  }
  const auto follow = [&](const ir::Mentions& mentions) {
    pending.insert(pending.end(), mentions.functions.begin(), mentions.functions.end());
    pending.insert(pending.end(), mentions.globals.begin(), mentions.globals.end());
    for (const Name name : mentions.constructed) {
      if (!records.contains(name)) continue;
      for (const ir::Overrider& overrider : records[name]->overriders) pending.push_back(overrider.function);
    }
  };
  while (!pending.empty()) {
    const Name name = pending.back();
    pending.pop_back();
    if ((!functions.contains(name) && !globals.contains(name)) || !result.definedNames.insert(name).second) continue;
    if (globals.contains(name)) {
      result.unit.globals.push_back(*globals[name]);
      result.unit.globals.back().location = moved(globals[name]->location);
      follow(ir::mentionsOf(*globals[name]));
      continue;
    }
    const ir::PlacedFunction& function = *functions[name];
    carry(function, result);
    follow(function->contents.mentions);
    result.unit.functions.push_back({function.function, moved(function.location)});
  }
  return true;
}

}  // namespace mpils::frontend
