#include "analysis/workspace/project.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "analysis/base/paths.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

constexpr size_t maxGuessedEntries = 10'000;
constexpr std::array buildFileNames{"compile_commands.json", "CMakeLists.txt", "Makefile",    "makefile",
                                    "GNUmakefile",           "configure",      "meson.build", "fpm.toml"};

bool holds(const fs::path& folder, std::string_view name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

bool isSmall(const fs::path& folder) {
  std::error_code error;
  size_t count = 0;
  fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && at != fs::end(at); at.increment(error)) {
    if (++count > maxGuessedEntries) return false;
    if (at->path().filename().native().starts_with('.')) at.disable_recursion_pending();
  }
  return true;
}

/// Such a folder holds unrelated things, whatever build files lie about in it.
bool isCommonGround(const fs::path& folder) {
  const char* home = std::getenv("HOME");
  std::error_code ignored;
  return !folder.has_relative_path() || folder == fs::temp_directory_path(ignored) ||
         (home && normalisedPath(home) == folder.native());
}

bool mentionsMpi(Name unread) {
  const Text text = Disk().read(unread).text;
  const bool isFortran = unreadKindOf(unread.str()).value().isFortran;
  return text && skimOf(text->bytes(), isFortran ? Language::FortranFree : Language::Cxx).mentionsMpi;
}

Settings overridden(Settings settings, const Options& options) {
  if (!options.rankCounts.empty()) settings.rankCounts = options.rankCounts;
  if (!options.buildFolder.empty()) settings.buildFolder = options.buildFolder;
  settings.flags.insert(settings.flags.end(), options.flags.begin(), options.flags.end());
  return settings;
}

WorkspaceOptions workspaceOptions(const Root& root, const Settings& settings, const Exclusions& exclusions) {
  WorkspaceOptions options{.buildFolder = settings.buildFolder,
                           .flags = settings.flags,
                           .isExcluded = [&](const fs::path& path) { return exclusions.isExcluded(path); }};
  if (!root.isCertain) options.maxEntries = maxGuessedEntries;
  return options;
}

}  // namespace

Root findRoot(Name folder, std::span<const Name> knownRoots) {
  std::vector<fs::path> guesses;
  const Name current = normalisedPath(".");
  for (fs::path at = folder.str();; at = at.parent_path()) {
    const Name name(at.native());
    if (std::ranges::count(knownRoots, name) > 0) return {name, !isCommonGround(at)};
    if (isCommonGround(at)) break;
    if (holds(at, settingsFileName)) return {name, true};
    const bool isRepository = holds(at, ".git");
    const bool hasBuildFile = std::ranges::any_of(buildFileNames, [&](const char* file) { return holds(at, file); });
    if (name != folder && (isRepository || hasBuildFile || name == current)) guesses.push_back(at);
    if (isRepository) break;
  }
  Root root{folder};
  for (const fs::path& guess : guesses) {
    if (!isSmall(guess)) break;
    root.folder = Name(guess.native());
  }
  return root;
}

Project::Project(const Root& root, Settings settings, const Options& options, const Project* earlier)
    : settings_(overridden(std::move(settings), options)),
      exclusions_(root.folder.str(), settings_),
      workspace_(root.folder.str(), workspaceOptions(root, settings_, exclusions_)) {
  for (Settings& nested : exclusions_.nestedSettings()) {
    settings_.nested.push_back(overridden(std::move(nested), options));
    workspace_.setFlagsIn(Name(settings_.nested.back().folder.native()), settings_.nested.back().flags);
  }
  if (!earlier) return;
  const std::scoped_lock lock(earlier->mutex_);
  index_ = earlier->index_;
}

std::vector<Name> Project::sourcesIn(const std::vector<Name>& folders) const {
  const auto isWanted = [&](Name path) {
    return std::ranges::any_of(folders, [&](Name folder) {
      return isWithin(path.str(), folder.str()) && !isNested(path) && !exclusions_.isIgnored(path.str(), folder.str());
    });
  };
  std::vector<Name> sources;
  std::ranges::copy_if(workspace_.sources(), std::back_inserter(sources), isWanted);
  std::ranges::copy_if(workspace_.unread(), std::back_inserter(sources),
                       [&](Name path) { return isWanted(path) && mentionsMpi(path); });
  std::ranges::sort(sources);
  return sources;
}

const Index& Project::index(const Files& files) const {
  const std::scoped_lock lock(mutex_);
  if (!isIndexed_) {
    std::vector<Name> paths = workspace_.sources();
    paths.insert(paths.end(), workspace_.headers().begin(), workspace_.headers().end());
    index_ = std::make_shared<Index>(paths, files, index_.get());
    isIndexed_ = true;
  }
  return *index_;
}

}  // namespace mpils::workspace
