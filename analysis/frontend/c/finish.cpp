#include "analysis/frontend/c/finish.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/base/paths.h"
#include "analysis/frontend/c/checked_calls.h"
#include "analysis/frontend/lookup_log.h"
#include "analysis/ir/mentions.h"

namespace mpils::frontend {
namespace {

constexpr size_t maxListedNames = 5;

bool isWithin(const std::vector<Location>& ranges, const Location& place) {
  return std::ranges::any_of(
      ranges, [&](const Location& range) { return range.path == place.path && range.contains(place.begin); });
}

bool hasErrorIn(const Lowered& lowered, Name path) {
  return std::ranges::any_of(lowered.errors, [&](const ParseError& error) { return error.location.path == path; });
}

void addLostCalls(Lowered& lowered, Name path, const Outline& outline) {
  const auto isCut = [&](const auto& function) { return function->hasErrors && function.location.path == path; };
  const bool mayHaveLost = hasErrorIn(lowered, path) || std::ranges::any_of(lowered.unit.functions, isCut);
  for (const Outline::Call& call : outline.mpiCalls) {
    const Location place{path, call.begin, call.end};
    if (lowered.mpiCallees.contains(place)) continue;
    if (isWithin(lowered.inactiveRanges, place)) {
      lowered.unit.lostCalls.push_back({call.routine, ir::LostCall::Reason::Inactive, place});
    } else if (mayHaveLost && !isWithin(lowered.soundRanges, place)) {
      lowered.unit.lostCalls.push_back({call.routine, ir::LostCall::Reason::ParseError, place});
    }
  }
}

bool hasCallsInUnusedTemplates(const Lowered& lowered, const Outline& outline) {
  std::vector<Location> accountedFor = lowered.inactiveRanges;
  for (const auto& function : lowered.unit.functions) accountedFor.push_back(function.location);
  return std::ranges::any_of(outline.mpiCalls, [&](const Outline::Call& call) {
    const Location place{lowered.unit.path, call.begin, call.end};
    return isWithin(lowered.templates, place) && !isWithin(accountedFor, place);
  });
}

std::string listed(const std::set<std::string>& names) {
  std::string text;
  size_t count = 0;
  for (const std::string& name : names) {
    if (count++ == maxListedNames) return text + " and " + std::to_string(names.size() - maxListedNames) + " more";
    text += (text.empty() ? "" : ", ") + name;
  }
  return text;
}

void addNotes(Lowered& lowered) {
  std::vector<std::string>& notes = lowered.unit.notes;
  // A missing header that causes no error has cost nothing, unless it would have switched code on.
  if (lowered.errors.empty() && lowered.inactiveRanges.empty()) return;
  for (const Name include : lowered.unit.includes) {
    const std::string name = std::filesystem::path(include.str()).filename();
    if (isHeaderTemplate(name) && !lowered.errors.empty())
      lowered.missingHeaders.insert(name.substr(0, name.rfind('.')) + " (only its template is there)");
  }
  if (!lowered.missingHeaders.empty()) {
    notes.push_back("headers not found: " + listed(lowered.missingHeaders) + "; for each, " +
                    std::string(missingIncludeRemedy));
  }
  if (lowered.errors.empty()) return;
  if (!lowered.undeclaredNames.empty())
    notes.push_back("taken as unknown, since nothing declares them: " + listed(lowered.undeclaredNames));
  const auto isUnexplained = [&](const ParseError& error) {
    const auto says = [&](const std::string& part) { return error.message.find(part) != std::string::npos; };
    return !says("did you mean") && !says("_BitInt(" + std::to_string(unknownTypeBits) + ")");
  };
  const auto first = std::ranges::find_if(lowered.errors, isUnexplained);
  if (first == lowered.errors.end()) return;
  const std::string& path = first->location.path.str();
  const auto count = std::ranges::count_if(lowered.errors, isUnexplained);
  notes.push_back((count == 1 ? "1 compile error, in " : std::to_string(count) + " compile errors, the first in ") +
                  path.substr(path.rfind('/') + 1) + ": " + first->message);
}

template <class T, class Key>
void sortUnique(std::vector<T>& items, Key key) {
  std::ranges::stable_sort(items, {}, key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

}  // namespace

Lowered startUnit(const ParseRequest& request) {
  return {.unit = {.path = request.path, .language = request.language}};
}

void dropUnusedRecords(Lowered& lowered) {
  ir::Unit& unit = lowered.unit;
  if (unit.records.empty()) return;
  std::vector<Name> pending;
  const auto follow = [&](const auto& entity) {
    std::ranges::copy(ir::mentionsOf(entity).records, std::back_inserter(pending));
  };
  for (const auto& function : unit.functions) follow(*function);
  for (const ir::Global& global : unit.globals) follow(global);
  std::unordered_map<Name, const ir::Record*> unused;
  for (const ir::Record& record : unit.records) unused[record.name] = &record;
  while (!pending.empty()) {
    const auto record = unused.extract(pending.back());
    pending.pop_back();
    if (record) follow(*record.mapped());
  }
  std::erase_if(unit.records, [&](const ir::Record& record) { return unused.contains(record.name); });
}

ir::Unit finishUnit(Lowered lowered, const std::map<Name, Outline>& outlines) {
  ir::Unit& unit = lowered.unit;

  unwrapCheckedCalls(unit);
  sortUnique(unit.includes, std::identity());
  unit.lostCalls = std::move(lowered.hiddenCalls);
  bool usesCxxBindings = false;
  for (const auto& [path, outline] : outlines) {
    if (path != unit.path && !std::ranges::binary_search(unit.includes, path)) continue;
    addLostCalls(lowered, path, outline);
    usesCxxBindings |= outline.usesCxxBindings && hasErrorIn(lowered, path);
  }
  if (usesCxxBindings)
    unit.notes.emplace_back("calls through the C++ bindings (MPI::), which MPI 3.0 removed, are not analysed");
  if (hasCallsInUnusedTemplates(lowered, outlines.at(unit.path))) {
    unit.notes.emplace_back("MPI calls in templates are analysed only in files that instantiate them");
  }
  addNotes(lowered);
  unit.errorCount = lowered.errors.size();
  sortUnique(unit.lostCalls,
             [](const ir::LostCall& call) { return std::pair(call.location.path, call.location.begin); });
  sortUnique(unit.functions, [](const auto& function) { return std::pair(function.location, function->name); });
  // Globals are initialised in order: those of headers first.
  sortUnique(unit.globals, [&](const ir::Global& global) {
    return std::tuple(global.location.path == unit.path, global.location, global.name);
  });
  sortUnique(unit.records, &ir::Record::name);
  return std::move(unit);
}

}  // namespace mpils::frontend
