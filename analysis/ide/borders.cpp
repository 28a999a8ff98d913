#include "analysis/ide/borders.h"

#include <algorithm>

#include "analysis/ide/reports.h"
#include "analysis/workspace/fragments.h"

namespace mpils::ide {

void addNotesOfIncluders(const Snapshot& snapshot, FileReport& report) {
  if (snapshot.sources.find(report.path) && !workspace::isFragment(snapshot.sources, report.path)) return;
  for (const auto& [path, source] : snapshot.sources.all()) {
    if (!source.unit || std::ranges::count(source.unit->includes, report.path) == 0) continue;
    if (source.unit->notes.empty() && source.unit->errorCount == 0) continue;
    const std::string name = std::filesystem::path(path.str()).filename();
    const std::string cause = source.unit->notes.empty() ? "some code was lost to errors" : source.unit->notes.front();
    return report.degrade(Status::Partial, "in " + name + ", which includes it: " + cause);
  }
}

void dropFindingsOfNestedPrograms(const Snapshot& snapshot, FileReport& report) {
  if (!snapshot.project->isNested(report.path)) return;
  std::erase_if(report.findings, [&](const Finding& finding) {
    return std::ranges::none_of(snapshot.analyses, [&](const auto& analysis) {
      const ir::Function* entry = analysis->program().entry;
      return entry && !snapshot.project->isNested(analysis->program().locate(*entry).path) &&
             claims(*analysis, finding);
    });
  });
}

}  // namespace mpils::ide
