#include "server/model/assistant.h"

#include <algorithm>

#include "analysis/driver/names.h"
#include "analysis/driver/skim.h"
#include "server/features/calltext.h"

namespace mpils::model {
namespace {

/// A model that fails this often in a row is not coming back.
constexpr int maxFailuresInARow = 3;
constexpr double verifiedConfidence = 0.99;

const ir::Unit* unitOf(const driver::Snapshot& snapshot, Name path) {
  const driver::Source* source = snapshot.sources.find(path);
  return source ? source->unit.get() : nullptr;
}

/// A program that has the file among its units, or else the file alone.
ir::Program programOf(const driver::Snapshot& snapshot, Name path) {
  const auto& unit = snapshot.sources.find(path)->unit;
  const auto found = std::ranges::find_if(snapshot.analyses, [&](const auto& analysis) {
    return std::ranges::count(analysis->context().program.units, unit) > 0;
  });
  ir::Program program;
  if (found != snapshot.analyses.end()) {
    program = (*found)->context().program;
  } else {
    program.units = {unit};
    for (const auto& function : unit->functions) {
      if (program.functionsByName.emplace(function->name, function.get()).second)
        program.functions.push_back(function.get());
      if (function->isMain) program.entry = function.get();
    }
    for (const ir::Global& global : unit->globals) program.globals.emplace(global.name, &global);
    for (const ir::Record& record : unit->records) program.records.emplace(record.name, &record);
  }
  program.sources[path] = snapshot.files->read(path).text;
  return program;
}

/// Unasked, the model keeps out of serial code.
bool concernsMpi(const SourceText& text, Language language) {
  const driver::Skim skim = driver::skimOf(text.bytes(), language);
  return skim.mentionsMpi || std::ranges::any_of(std::array{"mpi.h", "mpif.h", "mpi"}, [&](const char* name) {
           return std::ranges::binary_search(skim.uses, driver::wordOf(name));
         });
}

bool inSameFunction(const ir::Unit& unit, const Location& left, const Location& right) {
  return std::ranges::any_of(unit.functions, [&](const auto& function) {
    const Location& whole = function->location;
    return whole.path == left.path && whole.path == right.path && whole.contains(left.begin) &&
           whole.contains(right.begin);
  });
}

/// The calls that a fix adds to `path`. None if it also rewrites or moves a call.
std::vector<Suggestion> insertionsOf(const Fix& fix, Name path, const SourceText& text, bool isFortran) {
  std::vector<Suggestion> insertions;
  for (const Edit& edit : fix.edits) {
    if (edit.where.path != path) continue;
    if (!features::mpiCallsInText(text.slice(edit.where.begin, edit.where.end), isFortran).empty()) return {};
    const uint32_t line = text.lineOf(edit.where.begin) + (edit.text.find_first_of("\r\n") == 0 ? 1 : 0);
    for (features::CallText& call : features::mpiCallsInText(edit.text, isFortran)) {
      const auto count =
          std::ranges::count_if(call.routine->parameters, [&](auto& each) { return !isFortran || !each.onlyInC; });
      call.arguments.resize(std::min<size_t>(count, call.arguments.size()));
      insertions.push_back({{edit.where, line, std::string(call.routine->name), std::move(call.arguments),
                             verifiedConfidence, true, fix.edits},
                            true});
    }
  }
  return insertions;
}

}  // namespace

template <class Question>
auto Assistant::ask(const driver::Snapshot& snapshot, Name path, Question question) {
  using Answer = decltype(question(ir::Program()));
  if (failuresInARow_ >= maxFailuresInARow || !unitOf(snapshot, path)) return Answer();
  try {
    Answer answer = question(programOf(snapshot, path));
    failuresInARow_ = 0;
    return answer;
  } catch (const inference::ModelError& error) {
    ++failuresInARow_;
    if (!shutdown_.stop_requested() && !hasTold_.exchange(true)) {
      tell_(std::string("going on without the model: ") + error.what());
    }
    return Answer();
  }
}

bool Assistant::review(const driver::Snapshot& snapshot, driver::FileReport& report, const std::stop_token& stop) {
  const ir::Unit* unit = unitOf(snapshot, report.path);
  if (!snapshot.project->settings().useModel || !unit) return false;
  if (!concernsMpi(*snapshot.files->read(report.path).text, unit->language)) return false;
  std::vector<Finding> findings = report.findings;
  const auto question = [&](const ir::Program& program) {
    return advisor_.review(program, report.path, shutdown_.get_token());
  };
  for (Finding& suspicion : ask(snapshot, report.path, question)) {
    if (stop.stop_requested()) return false;
    if (!snapshot.isSilenced(suspicion) && admit(snapshot, suspicion, findings, stop))
      findings.push_back(std::move(suspicion));
  }
  std::ranges::stable_sort(findings, {}, &Finding::location);
  if (stop.stop_requested() || findings == report.findings) return false;
  report.findings = std::move(findings);
  return true;
}

bool Assistant::admit(const driver::Snapshot& snapshot, Finding& suspicion, std::vector<Finding>& findings,
                      const std::stop_token& stop) {
  bool confirmsChecker = false;
  const size_t refuted = std::erase_if(suspicion.fixes, [&](const Fix& fix) {
    const driver::Verdict verdict = driver_.tryEdits(snapshot, fix.edits, stop);
    for (const Finding& mended : verdict.mended) {
      for (Finding& finding : findings) {
        if (finding.location != mended.location || finding.rule != mended.rule) continue;
        confirmsChecker = true;
        finding.origin = Origin::Both;
        if (finding.fixes.empty()) finding.fixes.push_back(fix);
      }
    }
    return !verdict.objection.empty();
  });
  if (confirmsChecker || (refuted > 0 && suspicion.fixes.empty())) return false;
  const ir::Unit& unit = *unitOf(snapshot, suspicion.location.path);
  return std::ranges::none_of(findings, [&](const Finding& finding) {
    return finding.location == suspicion.location ||
           (driver::isAlarm(finding) && inSameFunction(unit, finding.location, suspicion.location));
  });
}

std::vector<Suggestion> Assistant::checkerSuggestions(const driver::Snapshot& snapshot, Name path) {
  std::vector<Suggestion> suggestions;
  const driver::Text text = snapshot.files->read(path).text;
  for (const driver::FileReport& report : snapshot.reports) {
    for (const Finding& finding : report.findings) {
      if (!driver::isAlarm(finding)) continue;
      for (const Fix& fix : driver_.verifiedFixes(snapshot, finding)) {
        const std::vector<Suggestion> insertions =
            insertionsOf(fix, path, *text, isFortran(unitOf(snapshot, path)->language));
        suggestions.insert(suggestions.end(), insertions.begin(), insertions.end());
        if (!insertions.empty()) break;
      }
    }
  }
  return suggestions;
}

Restoration Assistant::suggest(const driver::Snapshot& snapshot, Name path) {
  if (!unitOf(snapshot, path)) return {};
  inference::Restoration proposed =
      ask(snapshot, path, [&](const ir::Program& program) { return advisor_.suggest(program, path); });
  Restoration result{.edits = std::move(proposed.edits)};
  const bool hasAlarms = std::ranges::any_of(snapshot.reports, [](const driver::FileReport& report) {
    return std::ranges::any_of(report.findings, driver::isAlarm);
  });
  // One of several missing calls looks wrong when tried alone, so an objection drops nothing here.
  for (inference::Suggestion& suggestion : proposed.suggestions) {
    const bool isVerified = hasAlarms && !driver_.tryEdits(snapshot, suggestion.edits).mended.empty();
    if (isVerified) suggestion.confidence = std::max(suggestion.confidence, verifiedConfidence);
    result.suggestions.push_back({std::move(suggestion), isVerified});
  }
  for (Suggestion& suggestion : checkerSuggestions(snapshot, path)) {
    const auto isSame = [&](const Suggestion& other) {
      return other.isLikely && other.isVerified && other.function == suggestion.function;
    };
    if (std::ranges::any_of(result.suggestions, isSame)) continue;
    const bool isPlanned = std::ranges::any_of(result.suggestions, [&](const Suggestion& other) {
      return other.edits == suggestion.edits || (other.isLikely && other.function == suggestion.function);
    });
    std::vector<Edit> edits = result.edits;
    edits.insert(edits.end(), suggestion.edits.begin(), suggestion.edits.end());
    if (!isPlanned && driver_.tryEdits(snapshot, edits).objection.empty()) result.edits = std::move(edits);
    std::erase_if(result.suggestions, [&](const Suggestion& other) {
      return other.function == suggestion.function && other.line == suggestion.line;
    });
    result.suggestions.push_back(std::move(suggestion));
  }
  std::ranges::stable_sort(result.suggestions, std::greater(), &Suggestion::confidence);
  return result;
}

std::vector<inference::Completion> Assistant::complete(const driver::Snapshot& snapshot, Name path, uint32_t offset) {
  if (!snapshot.project->settings().useModel) return {};
  return ask(snapshot, path, [&](const ir::Program& program) {
    return advisor_.complete(program, path, offset, shutdown_.get_token());
  });
}

}  // namespace mpils::model
