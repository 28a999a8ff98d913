#include "analysis/ide/refactoring.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/flow/facts.h"
#include "analysis/ide/mpi_version.h"
#include "analysis/rules/proof/proof.h"

namespace mpils::ide {
namespace {

using Refactorings = std::vector<std::optional<rules::Refactoring>>;

/// What the first program that holds the call makes of each, unless another that shares the code objects.
Refactorings agreedAt(const std::vector<const rules::Analysis*>& analyses, const Location& call) {
  Refactorings agreed;
  for (const rules::Analysis* analysis : analyses) {
    const rules::Context context = analysis->context();
    const auto calls = context.facts.mpiCalls();
    const auto site =
        std::ranges::find(calls, call, [&](const ir::Site& each) { return context.program.locate(each); });
    if (site == calls.end() || !context.runs.faults.empty() || site->function->hasErrors || !edit::Cursor::of(*site))
      return {};
    Refactorings own = rules::provenRefactorings(context, *site);
    for (size_t index = 0; index < agreed.size(); ++index) {
      const auto holds = [](const auto& each) { return each && each->obstacle.empty(); };
      if (!holds(agreed[index]) || holds(own[index])) own[index] = std::move(agreed[index]);
    }
    agreed = std::move(own);
  }
  return agreed;
}

}  // namespace

std::optional<Location> callAt(const Snapshot& snapshot, const Location& place) {
  const Text text = snapshot.files->read(place.path).text;
  std::optional<Location> found;
  for (const rules::Analysis* analysis : text ? snapshot.analysesAt(place) : std::vector<const rules::Analysis*>()) {
    for (const ir::Site& site : analysis->context().facts.mpiCalls()) {
      const Location call = analysis->program().locate(site);
      if (call.path != place.path) continue;
      const bool isOnLine =
          text->lineOf(call.begin) <= text->lineOf(place.begin) && text->lineOf(place.begin) <= text->lineOf(call.end);
      if (call.contains(place.begin) || (isOnLine && !found)) found = call;
    }
  }
  return found;
}

std::vector<TriedFix> tryRefactorings(Driver& driver, const Snapshot& snapshot, const Location& call,
                                      const std::stop_token& stop) {
  std::vector<TriedFix> tried;
  const std::vector<const rules::Analysis*> analyses = snapshot.analysesAt(call);
  for (auto& refactoring : agreedAt(analyses, call)) {
    if (!refactoring || stop.stop_requested()) continue;
    auto& [fix, objection, version] = *refactoring;
    if (objection.empty()) objection = driver.tryEdits(snapshot, fix.edits, stop).objection;
    if (!objection.empty()) fix.edits.clear();
    if (version > 0 && !knownMpiVersion(snapshot, analyses.front()->program(), call.path))
      fix.title += " (needs " + describeMpiVersion(version) + ")";
    tried.push_back({std::move(fix), std::move(objection)});
  }
  return tried;
}

}  // namespace mpils::ide
