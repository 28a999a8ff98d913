#include "server/lsp/file_events.h"

#include <algorithm>
#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/workspace/builds/build_files.h"
#include "measure/profile/reports/store.h"
#include "protocol/json.h"

namespace mpils::lsp {
namespace {

namespace fs = std::filesystem;

/// Whether it lies where no scan of a project goes.
bool isOutOfSight(Name path, std::span<const Name> roots) {
  const auto hides = [&](Name root) {
    return std::ranges::any_of(fs::path(path.str()).lexically_relative(root.str()), [](const fs::path& part) {
      return part == "CMakeFiles" || (part.native().starts_with('.') && part != "." && part != "..");
    });
  };
  return !roots.empty() && std::ranges::all_of(roots, hides);
}

bool holdsSettings(const fs::path& path) {
  return path.filename() == workspace::settingsFileName || path.filename() == "compile_commands.json";
}

/// A name without an extension may be an include such as SIZE, or a folder that has gone.
bool mayHoldCode(const fs::path& path) {
  std::error_code ignored;
  return languageOf(path.native()) || isHeaderFile(path.native()) || !path.has_extension() ||
         workspace::isBuildFile(path.filename().native()) || fs::is_directory(path, ignored);
}

/// Whether an analysis has read one of the paths, or a file below one.
bool wasAnyRead(const std::vector<Name>& paths, const State& state) {
  return std::ranges::any_of(state.documents, [&](const auto& entry) {
    const auto& snapshot = entry.second.snapshot;
    return snapshot && std::ranges::any_of(snapshot->files->pathsRead(), [&](Name read) {
             return std::ranges::any_of(paths, [&](Name path) { return isWithin(read.str(), path.str()); });
           });
  });
}

}  // namespace

std::span<const std::string_view> watchedPatterns() {
  static constexpr std::string_view patterns[]{"**/mpils.toml",
                                               "**/compile_commands.json",
                                               "**/{CMakeLists.txt,GNUmakefile,[Mm]ake*,*.mk}",
                                               "**/*{profile,model}*.json",
                                               "**/*.{profile,model}",
                                               "**/*.{c,C,cc,cpp,cxx,h,H,hh,hpp,hxx,inc,fh}",
                                               "**/*.{f,F,for,FOR,ftn,f77,f90,F90,f95,F95,f03,F03,f08,F08}"};
  return patterns;
}

FileEvents judgeFileEvents(const protocol::Json& changes, const State& state, std::span<const Name> roots) {
  // A client that names no file may mean any.
  FileEvents events{changes.empty(), changes.empty()};
  std::vector<Name> others;
  for (const protocol::Json& change : changes) {
    const Name path = pathOfUri(change.at("uri"));
    if (path.empty()) continue;
    const bool isInSight = !isOutOfSight(path, roots);
    events.concernMeasurements |= isInSight && profiling::mayBeOurs(path.str());
    if (holdsSettings(path.str()) || (isInSight && mayHoldCode(path.str()))) {
      events.concernAnalyses = true;
    } else {
      others.push_back(path);
    }
  }
  events.concernAnalyses = events.concernAnalyses || (!others.empty() && wasAnyRead(others, state));
  return events;
}

}  // namespace mpils::lsp
