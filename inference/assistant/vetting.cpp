#include "inference/assistant/vetting.h"

#include <algorithm>
#include <utility>

#include "analysis/base/finding_names.h"
#include "analysis/ide/features/calltext.h"

namespace mpils::model {
namespace {

using inference::Clue;
using inference::Purpose;

constexpr double verifiedConfidence = 0.99;
/// Of the second and later places at which the checker's fixes would put the same call.
constexpr double alternativeConfidence = 0.4;
/// Guesses fill the list up to this length.
constexpr size_t shortestList = 3;
/// Among calls that go in together, only the unsure ones are suspected of spoiling the rest.
constexpr double beyondSuspicion = 0.5;
constexpr size_t maxSuspects = 4;

constexpr std::pair<RuleId, Clue> cluesByRule[] = {
    {RuleId::MissingReceive, {Purpose::Receive, Purpose::Exchange}},
    {RuleId::UnreceivedSend, {Purpose::Receive, Purpose::Exchange}},
    {RuleId::MissingSend, {Purpose::Send, Purpose::Exchange}},
    {RuleId::UnsentReceive, {Purpose::Send, Purpose::Exchange}},
    {RuleId::UnstartedRequest, {Purpose::Send, Purpose::Receive, true}},
    {RuleId::EmptyWait, {Purpose::Send, Purpose::Receive, true}},
    {RuleId::MissingWait, {Purpose::Complete, Purpose::Complete}},
    {RuleId::UnfinishedRequest, {Purpose::Complete, Purpose::Complete}},
    {RuleId::OverwrittenRequest, {Purpose::Complete, Purpose::Complete}},
    {RuleId::MissingBroadcast, {Purpose::Broadcast, Purpose::Scatter}},
    {RuleId::MissingReduction, {Purpose::Reduce, Purpose::Gather}},
};

template <class Visit>
void forEachAlarm(const ide::Snapshot& snapshot, Visit&& visit) {
  for (const ide::FileReport& report : snapshot.reports) {
    for (const Finding& finding : report.findings) {
      if (isAlarm(finding)) visit(finding);
    }
  }
}

/// The calls that a fix adds to `path`. None if it also rewrites or moves a call.
std::vector<Suggestion> insertionsOf(const Fix& fix, Name path, const SourceText& text, bool isFortran,
                                     double confidence) {
  std::vector<Suggestion> insertions;
  for (const Edit& edit : fix.edits) {
    if (edit.where.path != path) continue;
    if (!features::mpiCallsInText(text.slice(edit.where.begin, edit.where.end), isFortran).empty()) return {};
    const uint32_t line = text.lineOf(edit.where.begin) + (edit.text.find_first_of("\r\n") == 0 ? 1 : 0);
    for (features::CallText& call : features::mpiCallsInText(edit.text, isFortran)) {
      const auto count =
          std::ranges::count_if(call.routine->parameters, [&](auto& each) { return !isFortran || !each.onlyInC; });
      call.arguments.resize(std::min<size_t>(count, call.arguments.size()));
      insertions.push_back({{edit.where, line, std::string(call.routine->name), std::move(call.arguments), confidence,
                             true, true, fix.edits},
                            true});
    }
  }
  return insertions;
}

class Vetting {
 public:
  Vetting(ide::Driver& driver, const ide::Snapshot& snapshot, const inference::Restoration& proposed)
      : driver_(driver), snapshot_(snapshot), proposed_(proposed) {
    for (size_t number = 0; number < proposed.suggestions.size(); ++number) {
      const inference::Suggestion& suggestion = proposed.suggestions[number];
      if (suggestion.isLikely && !suggestion.edits.empty()) plan_.push_back(number);
    }
  }

  Restoration run() && {
    const ide::Verdict joint = settlePlan();
    const bool isSound = !plan_.empty() && joint.objection.empty();
    // A program without calls has no errors to mend, and most of its calls are wrong when tried alone.
    const bool isBare = std::ranges::any_of(plan_, [&](size_t number) {
      return inference::purposeOf(*mpi::findRoutine(proposed_.suggestions[number].function)) == Purpose::Init;
    });
    for (size_t number = 0; number < proposed_.suggestions.size(); ++number) {
      Suggestion suggestion{proposed_.suggestions[number]};
      const bool isPlanned = std::ranges::count(plan_, number) > 0;
      if (std::ranges::count(spoilers_, number) || (!suggestion.isLikely && result_.suggestions.size() >= shortestList))
        continue;
      const bool standsWithPlan = isPlanned && (isBare || (isSound && joint.mended.empty()));
      if (standsWithPlan || suggestion.edits.empty() || survivesAlone(suggestion, number, isPlanned && isSound))
        result_.suggestions.push_back(std::move(suggestion));
    }
    result_.plan = plan_;
    return std::move(result_);
  }

 private:
  ide::Verdict tryTogether(const std::vector<size_t>& numbers) {
    return driver_.tryEdits(snapshot_, proposed_.together(numbers));
  }

  /// Tries the likely calls together. If they pass without one of them, that one is refuted.
  ide::Verdict settlePlan() {
    if (plan_.size() < 2) return {"nothing to try together"};
    ide::Verdict joint = tryTogether(plan_);
    for (size_t tried = 1; !joint.objection.empty() && tried <= std::min(maxSuspects, plan_.size()); ++tried) {
      const size_t suspect = plan_[plan_.size() - tried];
      if (proposed_.suggestions[suspect].confidence >= beyondSuspicion) break;
      std::vector<size_t> others = plan_;
      std::erase(others, suspect);
      ide::Verdict verdict = tryTogether(others);
      if (!verdict.objection.empty()) continue;
      if (!proposed_.suggestions[suspect].isCalledFor) spoilers_.push_back(suspect);
      plan_ = std::move(others);
      return verdict;
    }
    return joint;
  }

  bool survivesAlone(Suggestion& suggestion, size_t number, bool passesWithOthers) {
    const ide::Verdict verdict = driver_.tryEdits(snapshot_, suggestion.edits);
    suggestion.isVerified = !verdict.mended.empty() || (passesWithOthers && !verdict.objection.empty());
    if (!verdict.mended.empty()) {
      // Two calls that mend the same fault are alternatives.
      const bool isFirst = std::ranges::find_first_of(verdict.mended, mended_) == verdict.mended.end();
      mended_.insert(mended_.end(), verdict.mended.begin(), verdict.mended.end());
      if (isFirst) suggestion.confidence = std::max(suggestion.confidence, verifiedConfidence);
      std::erase(plan_, number);
      if (isFirst) plan_.push_back(number);
    }
    if (verdict.objection.empty() || passesWithOthers) return true;
    std::erase(plan_, number);
    // If the checker itself misses a call of this kind, it has refuted no more than the arguments.
    suggestion.edits.clear();
    return suggestion.isCalledFor;
  }

  ide::Driver& driver_;
  const ide::Snapshot& snapshot_;
  const inference::Restoration& proposed_;
  std::vector<size_t> plan_, spoilers_;  ///< Numbers of suggestions: those to insert, and those that break the rest.
  std::vector<Finding> mended_;
  Restoration result_;
};

void merge(std::vector<Suggestion>& list, Suggestion suggestion) {
  const auto same = std::ranges::find_if(list, [&](const Suggestion& other) {
    return other.function == suggestion.function && std::abs(int64_t{other.line} - suggestion.line) <= 1;
  });
  if (same == list.end()) return list.push_back(std::move(suggestion));
  suggestion.confidence = std::max(suggestion.confidence, same->confidence);
  if (!same->isVerified) *same = std::move(suggestion);
}

}  // namespace

std::vector<Clue> cluesIn(const ide::Snapshot& snapshot) {
  std::vector<Clue> clues;
  forEachAlarm(snapshot, [&](const Finding& finding) {
    for (const auto& [rule, clue] : cluesByRule) {
      if (rule == finding.rule && !std::ranges::count(clues, clue)) clues.push_back(clue);
    }
  });
  return clues;
}

Restoration vet(ide::Driver& driver, const ide::Snapshot& snapshot, const inference::Restoration& proposed) {
  return Vetting(driver, snapshot, proposed).run();
}

void addCheckerCalls(std::vector<Suggestion>& suggestions, ide::Driver& driver, const ide::Snapshot& snapshot,
                     const ir::Unit& unit) {
  const Text text = snapshot.files->read(unit.path).text;
  forEachAlarm(snapshot, [&](const Finding& finding) {
    bool isFirst = true;
    for (const Fix& fix : driver.verifiedFixes(snapshot, finding)) {
      const std::vector<Suggestion> insertions = insertionsOf(fix, unit.path, *text, isFortran(unit.language),
                                                              isFirst ? verifiedConfidence : alternativeConfidence);
      for (const Suggestion& insertion : insertions) merge(suggestions, insertion);
      isFirst &= insertions.empty();
    }
  });
  std::ranges::stable_sort(suggestions, std::greater(), &Suggestion::confidence);
}

std::optional<Fix> firstInsertion(ide::Driver& driver, const ide::Snapshot& snapshot, const ir::Unit& unit) {
  const Text text = snapshot.files->read(unit.path).text;
  std::optional<Fix> first;
  forEachAlarm(snapshot, [&](const Finding& finding) {
    for (const Fix& fix : first ? std::vector<Fix>() : driver.verifiedFixes(snapshot, finding)) {
      if (!first && !insertionsOf(fix, unit.path, *text, isFortran(unit.language), verifiedConfidence).empty())
        first = fix;
    }
  });
  return first;
}

}  // namespace mpils::model
