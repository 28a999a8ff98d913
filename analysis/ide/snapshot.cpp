#include "analysis/ide/snapshot.h"

#include <algorithm>

#include "analysis/ide/suppression.h"

namespace mpils::ide {

void FileReport::degrade(Status to, const std::string& reason) {
  status = std::max(status, to);
  if (std::ranges::find(notes, reason) == notes.end()) notes.push_back(reason);
}

const FileReport* Snapshot::report(Name path) const {
  const auto found = std::ranges::find(reports, path, &FileReport::path);
  return found == reports.end() ? nullptr : &*found;
}

std::vector<const rules::Analysis*> Snapshot::analysesAt(const Location& place) const {
  std::vector<const rules::Analysis*> result;
  for (const auto& analysis : analyses) {
    if (analysis->program().functionAt(place)) result.push_back(analysis.get());
  }
  return result;
}

bool Snapshot::isSilenced(const Finding& finding) const {
  if (!project->settings().isEnabled(finding)) return true;
  const Text text = files->read(finding.location.path).text;
  return text && std::ranges::any_of(suppressionsIn(*text), [&](const Suppression& suppression) {
           return suppression.covers(finding, *text);
         });
}

}  // namespace mpils::ide
