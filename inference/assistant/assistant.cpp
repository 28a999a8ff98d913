#include "inference/assistant/assistant.h"

#include <algorithm>

#include "analysis/base/finding_names.h"
#include "analysis/rules/proof/proof.h"
#include "analysis/workspace/skim.h"

namespace mpils::model {
namespace {

/// A model that fails this often in a row is not coming back.
constexpr int maxFailuresInARow = 3;

const ir::Unit* unitOf(const ide::Snapshot& snapshot, Name path) {
  const workspace::Source* source = snapshot.sources.find(path);
  return source ? source->unit.get() : nullptr;
}

/// A program that has the file among its units, or else the file alone.
ir::Program programOf(const ide::Snapshot& snapshot, Name path) {
  const auto& unit = snapshot.sources.find(path)->unit;
  const auto found = std::ranges::find_if(
      snapshot.analyses, [&](const auto& analysis) { return std::ranges::count(analysis->program().units, unit) > 0; });
  ir::Program program = found != snapshot.analyses.end() ? (*found)->program() : ir::programOf(unit);
  program.sources[path] = snapshot.files->read(path).text;
  return program;
}

/// Unasked, the model keeps out of serial code.
bool concernsMpi(const SourceText& text, Language language) {
  const workspace::Skim skim = workspace::skimOf(text.bytes(), language);
  return skim.mentionsMpi || std::ranges::any_of(std::array{"mpi.h", "mpif.h", "mpi"}, [&](const char* name) {
           return std::ranges::binary_search(skim.uses, workspace::wordOf(name));
         });
}

bool inSameFunction(const ir::Unit& unit, const Location& left, const Location& right) {
  return std::ranges::any_of(unit.functions, [&](const auto& function) {
    const Location& whole = function.location;
    return whole.path == left.path && whole.path == right.path && whole.contains(left.begin) &&
           whole.contains(right.begin);
  });
}

}  // namespace

template <class Question>
auto Assistant::ask(const ide::Snapshot& snapshot, Name path, Question question) {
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

bool Assistant::review(const ide::Snapshot& snapshot, ide::FileReport& report, const std::stop_token& stop) {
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

bool Assistant::admit(const ide::Snapshot& snapshot, Finding& suspicion, std::vector<Finding>& findings,
                      const std::stop_token& stop) {
  if (rules::isAdvice(suspicion.family) && !driver_.isAccountedFor(snapshot, suspicion.location)) return false;
  for (const rules::Analysis* analysis : snapshot.analysesAt(suspicion.location))
    rules::confineGuess(analysis->program(), suspicion);
  bool confirmsChecker = false;
  const size_t refuted = std::erase_if(suspicion.fixes, [&](const Fix& fix) {
    const ide::Verdict verdict = driver_.tryEdits(snapshot, fix.edits, stop);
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
           (isAlarm(finding) && inSameFunction(unit, finding.location, suspicion.location));
  });
}

std::vector<Suggestion> Assistant::suggest(const ide::Snapshot& snapshot, Name path) {
  const ir::Unit* unit = unitOf(snapshot, path);
  if (!unit) return {};
  std::vector<Suggestion> suggestions = ask(snapshot, path, [&](const ir::Program& program) {
    return vet(driver_, snapshot, advisor_.suggest(program, path, cluesIn(snapshot))).suggestions;
  });
  addCheckerCalls(suggestions, driver_, snapshot, *unit);
  return suggestions;
}

Mending Assistant::mend(const std::shared_ptr<const ide::Snapshot>& snapshot, Name path) {
  return model::mend(driver_, snapshot, path, [&](const ide::Snapshot& version, const UseProposals& use) {
    ask(version, path, [&](const ir::Program& program) {
      use(advisor_.suggest(program, path, cluesIn(version)));
      return true;
    });
  });
}

std::vector<inference::Completion> Assistant::complete(const ide::Snapshot& snapshot, Name path, uint32_t offset) {
  if (!snapshot.project->settings().useModel) return {};
  return ask(snapshot, path, [&](const ir::Program& program) {
    return advisor_.complete(program, path, offset, shutdown_.get_token());
  });
}

}  // namespace mpils::model
