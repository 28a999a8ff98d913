#include "measure/profile/places.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "analysis/base/worker/supervisor.h"
#include "measure/profile/figures.h"
#include "measure/profile/system.h"
#include "measure/profile/unplaced.h"

namespace mpils::profile {
namespace {

namespace fs = std::filesystem;

using Measured = std::pair<const lines::Call, Site>;

class Placer {
 public:
  explicit Placer(Profile& profile) : profile_(profile) { profile.sources.directory = directory_; }

  /// Calls of one routine that the compiler gave one line, in the order of their addresses.
  void add(const std::vector<const Measured*>& calls, const lines::Place& place, const lines::Response& response) {
    const lines::Call& first = calls[0]->first;
    const std::string path = shortPath(place.line != 0 ? place.path : first.binary);
    std::vector<uint32_t> lines(calls.size(), place.line);
    if (place.line == 0) {
      withoutLines_[path] += calls.size();
    } else if (const Code* code = codeOf(place.path, path, first.binary)) {
      const auto fortran = response.linesWithCode.find(place.path);
      lines = fortran != response.linesWithCode.end()
                  ? linesOfFortranCalls(*code, fortran->second, place, first.function, calls.size())
                  : std::vector(calls.size(), lineOfCall(*code, place.line, first.function));
    }
    for (size_t index = 0; index < calls.size(); ++index) {
      Site site = calls[index]->second;
      site.path = path;
      site.line = lines[index];
      site.caller = place.caller;
      // Without a line, only the address keeps two calls apart.
      merge(site, place.line != 0 ? 0 : calls[index]->first.offset);
    }
  }

  void finish(bool explainsMissingLines) {
    for (auto& [key, site] : sites_) {
      for (const Tally& rank : site.ranks) site.total += rank;
      profile_.sites.push_back(std::move(site));
    }
    std::ranges::stable_sort(profile_.sites, std::greater(), [](const Site& site) { return site.total.seconds; });
    if (!explainsMissingLines) withoutLines_.clear();
    for (const auto& [binary, count] : withoutLines_) {
      profile_.notes.push_back(binary + " has no debug information for " + counted(count, "call site") +
                               ". Compile and link it with -g to see files and lines; optimisation can stay on.");
    }
    for (const auto& [path, source] : profile_.sources.files) {
      if (source.isNewerThanProgram)
        profile_.notes.push_back(path + " is newer than the program, so its lines may be off.");
    }
  }

 private:
  void merge(const Site& site, uint64_t offset) {
    const auto [entry, isNew] = sites_.try_emplace({site.path, site.line, site.function, offset}, site);
    if (isNew) return;
    Site& merged = entry->second;
    merged.starts = std::max(merged.starts, site.starts);
    for (size_t rank = 0; rank < site.ranks.size(); ++rank) merged.ranks[rank] += site.ranks[rank];
  }

  std::string shortPath(const fs::path& path) const {
    std::error_code problem;
    // Compilers note the folder as the shell spelled it, which may be through a link.
    const fs::path folder = fs::weakly_canonical(path.parent_path(), problem);
    if (!path.is_absolute() || problem) return path.lexically_normal();
    const fs::path relative = (folder / path.filename()).lexically_relative(directory_);
    return *relative.begin() == ".." ? folder / path.filename() : relative;
  }

  const Code* codeOf(const std::string& path, const std::string& shown, const std::string& binary) {
    const auto [entry, isNew] = codes_.try_emplace(shown);
    std::error_code problem;
    if (isNew && fs::is_regular_file(path, problem)) {
      try {
        entry->second = profile::codeOf(SourceText(readFile(path)), path);
        const auto built = fs::last_write_time(binary, problem);
        profile_.sources.files[shown] = {fingerprintOf(*entry->second),
                                         !problem && fs::last_write_time(path, problem) > built};
      } catch (const Error& error) {
        profile_.notes.push_back(error.what() + std::string("."));
      }
    }
    return entry->second ? &*entry->second : nullptr;
  }

  Profile& profile_;
  const fs::path directory_ = fs::current_path();
  std::map<std::tuple<std::string, uint32_t, std::string, uint64_t>, Site> sites_;
  std::map<std::string, std::optional<Code>> codes_;
  std::map<std::string, size_t> withoutLines_;
};

}  // namespace

void placeSites(const std::map<lines::Call, Site>& sites, Profile& profile) {
  lines::Request request;
  for (const auto& [call, site] : sites) request.calls.push_back(call);
  lines::Response response;
  try {
    worker::Supervisor reader({.executable = "mpils-lines", .timeout = std::chrono::minutes(10)});
    if (!sites.empty()) response = reader.call<lines::Response>(request);
  } catch (const worker::WorkerError& error) {
    profile.notes.push_back(std::string("The debug information could not be read: ") + error.what());
  }
  const bool wasRead = response.places.size() == sites.size();
  response.places.resize(sites.size());
  std::map<std::tuple<std::string, std::string, uint64_t>, std::pair<lines::Place, std::vector<const Measured*>>>
      groups;
  for (size_t index = 0; const Measured& measured : sites) {
    const lines::Call& call = measured.first;
    const lines::Place& place = response.places[index++];
    auto& group = groups[{call.binary, call.function, place.stretch != 0 ? place.stretch : call.offset}];
    group.first = place;
    group.second.push_back(&measured);
  }
  Placer placer(profile);
  for (const auto& [key, group] : groups) placer.add(group.second, group.first, response);
  placer.finish(wasRead);
}

}  // namespace mpils::profile
