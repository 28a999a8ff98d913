#include "analysis/ide/features/distribution.h"

#include <algorithm>

#include "analysis/frontend/guards.h"
#include "analysis/workspace/skim.h"

namespace mpils::features {
namespace {

uint32_t errorsIn(const ide::Snapshot& snapshot, Name path) {
  const workspace::Source* source = snapshot.sources.find(path);
  return source && source->unit ? source->unit->errorCount : UINT32_MAX;
}

std::set<workspace::Word> modulesUsedBy(const parallelize::BuildFile& file) {
  std::set<workspace::Word> modules;
  std::string previous;
  for (const size_t start : file.scan.words(0, isFortran(file.language) ? file.scan.text().size() : 0)) {
    const std::string word = lowerCase(file.scan.wordAt(start));
    if (previous == "use" || previous == "non_intrinsic") modules.insert(workspace::wordOf(word));
    previous = word;
  }
  return modules;
}

parallelize::Build buildOf(const ide::Snapshot& snapshot, const ir::Program& program, Name path) {
  const frontend::ParseRequest request = snapshot.project->workspace().requestFor(path, {});
  parallelize::Build build{.flags = request.flags};
  const auto add = [&](Name file, Language language) {
    const Text text = snapshot.files->read(file).text;
    if (!text || std::ranges::count(build.files, file, &parallelize::BuildFile::path) > 0) return;
    build.files.emplace_back(file, text, language);
    if (request.flagsAreComplete) return;
    for (const std::string& macro : frontend::outlineOf(text->bytes(), isFortran(language)).guards) {
      if (std::ranges::count(build.flags, "-U" + macro) == 0) build.guessedMacros.insert(macro);
    }
  };
  add(path, request.language);
  const auto addUnit = [&](const ir::Unit& unit) {
    add(unit.path, unit.language);
    for (const Name include : unit.includes) add(include, unit.language);
  };
  for (const auto& unit : program.units) addUnit(*unit);
  // A module that only gives kinds and sizes is not linked.
  for (size_t next = 0; next < build.files.size(); ++next) {
    const std::set<workspace::Word> used = modulesUsedBy(build.files[next]);
    for (const auto& [file, source] : used.empty() ? std::map<Name, workspace::Source>() : snapshot.sources.all()) {
      if (!source.unit || !isFortran(source.unit->language)) continue;
      const workspace::Skim skim = workspace::skimOf(snapshot.files->read(file).text->bytes(), source.unit->language);
      if (!source.symbols->hasMain &&
          std::ranges::any_of(skim.defines, [&](workspace::Word word) { return used.contains(word); }))
        addUnit(*source.unit);
    }
  }
  return build;
}

}  // namespace

const flow::Facts* factsFor(const ide::Snapshot& snapshot, Name path) {
  const flow::Facts* found = nullptr;
  for (const auto& analysis : snapshot.analyses) {
    const rules::Context context = analysis->context();
    const auto isInFile = [&](const ir::Function* function) {
      return function && context.program.locate(*function).path == path;
    };
    if (isInFile(context.program.entry)) return &context.facts;
    if (!found && std::ranges::any_of(context.program.functions, isInFile)) found = &context.facts;
  }
  return found;
}

Distribution distribute(ide::Driver& driver, ide::Request request, Name path, std::optional<uint32_t> loop) {
  request.mayWait = request.needsAllDefinitions = true;
  Distribution result{.serial = driver.analyse(request)};
  if (!result.serial) return result;
  const ide::Snapshot& snapshot = *result.serial;
  const flow::Facts* facts = factsFor(snapshot, path);
  parallelize::Outcome& outcome = result.outcome;
  outcome = facts ? parallelize::distribute(*facts, buildOf(snapshot, facts->program(), path), loop)
                  : parallelize::Outcome{.refusals = {"the file has no main program"}};
  if (!outcome.refusals.empty()) return result;

  const auto changed = applyEdits(*snapshot.files, outcome.edits);
  if (changed) request.buffers[path] = changed->at(path);
  request.earlier = result.serial;
  const auto after = changed ? driver.analyse(request) : nullptr;
  if (request.stop.stop_requested()) return result;
  if (!after || errorsIn(*after, path) > errorsIn(snapshot, path)) {
    outcome.refusals.emplace_back("the converted program would not parse, perhaps because of a macro");
    return result;
  }
  result.text = changed->at(path);
  for (const Finding& finding : after->report(path)->findings) {
    if (finding.severity > Severity::Warning) continue;
    outcome.notes.push_back("`mpils check` reports " + nameOf(finding.rule) + " on line " +
                            std::to_string(result.text->lineOf(finding.location.begin)) +
                            " of the result: " + finding.message);
  }
  return result;
}

}  // namespace mpils::features
