#include "analysis/ide/stored_reports.h"

#include <algorithm>
#include <set>

#include "analysis/workspace/stored_parses.h"

namespace mpils::ide {
namespace {

struct Entry {
  std::vector<Name> read;
  std::vector<Name> parsed;
  std::vector<Lookup> lookups;
  Digest state;
  std::vector<FileReport> reports;
};

}  // namespace

StoredReports::StoredReports(const workspace::Options& options, const workspace::Project& project,
                             const workspace::Targets& targets, const std::string& variant)
    : cache_(options.cacheFolder), project_(project) {
  if (!cache_.isOn()) return;
  workspace::Options decisive = options;
  decisive.jobs = 0;
  Encoder key;
  key.put(decisive);
  key.put(variant);
  key.put(targets);
  key.put(project.sourcesIn(targets.folders));
  key.put(project.settings().folder.native());
  key.put(project.settings().text);
  for (const workspace::Settings& nested : project.settings().nested)
    key.put(std::pair(nested.folder.native(), nested.text));
  key.put(project.workspace().sources());
  key.put(project.workspace().headers());
  key_ = std::move(key).take();
}

Digest StoredReports::stateOf(const std::vector<Name>& read, const std::vector<Name>& parsed,
                              const Files& files) const {
  std::vector<Digest> parts;
  parts.reserve(read.size() + parsed.size());
  for (const Name path : read) parts.push_back(workspace::digestOf(files.read(path)));
  for (const Name path : parsed) {
    frontend::ParseRequest request = project_.workspace().requestFor(path, {});
    request.headers.clear();
    parts.push_back(digestOf(encode(request)));
  }
  return digestOf(encode(parts));
}

std::optional<std::vector<FileReport>> StoredReports::load(const Files& files) const {
  std::optional<Entry> entry = cache_.read<Entry>(key_);
  if (!entry || !files.holds(entry->lookups) || entry->state != stateOf(entry->read, entry->parsed, files))
    return std::nullopt;
  return std::move(entry->reports);
}

void StoredReports::store(const Snapshot& snapshot, const std::vector<FileReport>& reports) const {
  if (!cache_.isOn() || std::ranges::count(reports, Status::Failed, &FileReport::status) > 0) return;
  Entry entry{.read = snapshot.files->pathsRead(), .reports = reports};
  std::set<std::pair<Name, Stamp>> seen;
  for (const auto& [path, source] : snapshot.sources.all()) {
    if (!source.parsed->restart.empty() || (!source.unit && source.parsed->inputs.front().second)) return;
    entry.parsed.push_back(path);
    for (const Lookup& lookup : source.parsed->lookups()) {
      if (seen.emplace(lookup.path, lookup.stamp).second) entry.lookups.push_back(lookup);
    }
  }
  entry.state = stateOf(entry.read, entry.parsed, *snapshot.files);
  cache_.write(key_, entry);
}

}  // namespace mpils::ide
