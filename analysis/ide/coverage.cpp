#include "analysis/ide/coverage.h"

#include <algorithm>

#include "analysis/base/paths.h"
#include "analysis/frontend/guards.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/proof/passages.h"
#include "analysis/workspace/fragments.h"

namespace mpils::ide {
namespace {

/// The others are in `unchecked`.
constexpr size_t mostReasonsNoted = 3;

std::string whySwitchedOff(const edit::Conditions& conditions) {
  if (conditions.empty()) return "only a build with OpenMP or debug lines has this line; review it yourself";
  return "it is switched off by `" + edit::spell(conditions) +
         "`; to check it, give the macros of such a build as `flags` in mpils.toml";
}

bool isNeverBuilt(const edit::Conditions& conditions) {
  return edit::presenceOf(conditions, {}) == edit::Presence::Never;
}

}  // namespace

Coverage::Coverage(const Snapshot& snapshot, const std::set<Name>& paths) : snapshot_(snapshot) {
  for (const Name path : paths) files_[path];
  for (const auto& analysis : snapshot.analyses) {
    for (const rules::CallCoverage& call : analysis->conclusions().coverage) add(call);
    for (const ir::Function* function : analysis->program().functions) {
      if (paths.contains(analysis->program().locate(*function).path))
        analysed_.insert(analysis->program().locate(*function));
    }
  }
  std::map<Name, Language> languages;
  for (const auto& [path, source] : snapshot.sources.all()) {
    if (!source.unit || workspace::isFragment(snapshot.sources, path)) continue;
    addUnlinked(*source.unit);
    addLost(*source.unit);
    if (paths.contains(path)) languages[path] = source.unit->language;
    for (const Name header : source.unit->includes) {
      if (paths.contains(header)) languages.try_emplace(header, source.unit->language);
    }
  }
  for (const auto& [path, language] : languages) addUnread(path, language);
}

/// One program that checks a call is enough.
void Coverage::add(const rules::CallCoverage& call) {
  const auto file = files_.find(call.location.path);
  if (file == files_.end() || !rules::isCounted(mpi::routine(call.routine))) return;
  const auto [entry, isNew] = file->second.try_emplace({call.location, call.routine}, call);
  const auto rank = [](const rules::CallCoverage& each) { return std::pair(each.gap.empty(), each.wasMade); };
  if (rank(call) > rank(entry->second)) entry->second = call;
}

void Coverage::addUnlinked(const ir::Unit& unit) {
  for (const auto& function : unit.functions) {
    if (!files_.contains(function.location.path) || !analysed_.insert(function.location).second) continue;
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
      if (const mpi::Routine* routine = ir::routineOf(expr)) {
        add({function.locate(expr.span), routine->id,
             "`" + function->displayName.str() +
                 "` is in no program that was analysed; check its folder, or the file of a program that uses it"});
      }
    });
  }
}

void Coverage::addLost(const ir::Unit& unit) {
  for (const ir::LostCall& lost : unit.lostCalls) {
    const Text text = files_.contains(lost.location.path) ? snapshot_.files->read(lost.location.path).text : nullptr;
    if (!text) continue;
    const auto file = edit::directivesOf(text, unit.language);
    const edit::Conditions& conditions = file->conditionsAt(lost.location.begin);
    if (lost.reason == ir::LostCall::Reason::ParseError) {
      add({lost.location, lost.routine,
           "it could not be parsed" + (unit.notes.empty() ? "" : " (" + unit.notes.front() + ")") +
               "; `mpils doctor` shows the flags and headers in use"});
    } else if (!isNeverBuilt(conditions)) {
      add({lost.location, lost.routine, whySwitchedOff(conditions)});
    }
  }
}

/// The calls of which the front end says nothing at all.
void Coverage::addUnread(Name path, Language language) {
  const Text text = snapshot_.files->read(path).text;
  if (!text) return;
  const Calls& known = files_.at(path);
  const auto file = [&] { return edit::directivesOf(text, language); };
  const auto addIn = [&](uint32_t begin, uint32_t end, auto whyUnread) {
    for (const frontend::Outline::Call& call :
         frontend::outlineOf(text->slice(begin, end), isFortran(language)).mpiCalls) {
      const Location place{path, begin + call.begin, begin + call.end};
      const auto next = known.upper_bound({{path, place.begin, UINT32_MAX}, 0});
      const bool isKnown = next != known.begin() && std::prev(next)->first.first.contains(place.begin);
      if (!isKnown && rules::isCounted(mpi::routine(call.routine)) && !isNeverBuilt(file()->conditionsAt(place.begin)))
        add({place, call.routine, whyUnread(place)});
    }
  };
  if (isFortran(language)) {
    for (const edit::ThreadLine& line : file()->threadLines()) {
      if (line.words.empty())
        addIn(file()->scan().text().find_first_of("$dD", line.begin) + 1, line.end,
              [](const Location&) { return whySwitchedOff({}); });
    }
    return;
  }
  addIn(0, text->bytes().size(), [&](const Location&) -> std::string {
    if (const auto kind = unreadKindOf(path.str())) return "its file " + std::string(kind->reason);
    return "it is in a template, an inline function or a macro's argument that no analysed file uses; check it "
           "together with a file that does";
  });
}

void Coverage::describe(FileReport& report) const {
  std::map<std::string_view, std::pair<size_t, Location>> reasons;
  for (const auto& [key, call] : files_.at(report.path)) {
    ++report.callCount;
    if (call.gap.empty()) continue;
    report.unchecked.push_back({call.location, call.gap});
    ++reasons.try_emplace(call.gap, 0, call.location).first->second.first;
  }
  std::vector<std::pair<std::string_view, std::pair<size_t, Location>>> commonest(reasons.begin(), reasons.end());
  std::ranges::sort(commonest, {},
                    [](const auto& each) { return std::pair(-ssize_t(each.second.first), each.second.second); });
  size_t others = report.unchecked.size();
  for (const auto& [reason, calls] : std::span(commonest).first(std::min(commonest.size(), mostReasonsNoted))) {
    const auto [count, first] = calls;
    const std::string line = std::to_string(snapshot_.files->read(report.path).text->lineOf(first.begin));
    std::erase_if(report.notes, [&](const std::string& note) { return reason.starts_with(note); });
    report.degrade(Status::Partial, (count == 1 ? "the call on line " + line + " is"
                                                : std::to_string(count) + " calls from line " + line + " on are") +
                                        " not checked: " + std::string(reason));
    others -= count;
  }
  if (others > 0)
    report.degrade(Status::Partial,
                   std::to_string(others) + " more not checked for other reasons, which `mpils doctor` lists");
}

}  // namespace mpils::ide
