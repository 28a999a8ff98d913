#include "analysis/frontend/lookup_log.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/base/paths.h"

namespace mpils::frontend {
namespace {

bool isUnsaved(Name path, const ParseRequest& request) {
  return std::ranges::count(request.unsaved, path, &Buffer::path) > 0;
}

}  // namespace

void LookupLog::record(Name path, const ParseRequest& request) {
  if (path == request.path || stamps_.contains(path)) return;
  const Stamp stamp = stampAt(path);
  if (stamp != Stamp::Folder && (stamp != Stamp::Absent || !isUnsaved(path, request))) stamps_.emplace(path, stamp);
}

bool LookupLog::holds(const ParseRequest& request) const {
  return std::ranges::all_of(stamps_, [&](const auto& entry) {
    return Lookup{entry.first, entry.second}.holds(stampAt(entry.first), isUnsaved(entry.first, request));
  });
}

std::vector<Lookup> LookupLog::besides(std::span<const Name> includes) const {
  const std::unordered_set<Name> compared(includes.begin(), includes.end());
  std::vector<Lookup> lookups;
  for (const auto& [path, stamp] : stamps_) {
    if (stamp == Stamp::Absent || !compared.contains(normalisedPath(path.str()))) lookups.push_back({path, stamp});
  }
  std::ranges::sort(lookups, {}, &Lookup::path);
  return lookups;
}

}  // namespace mpils::frontend
