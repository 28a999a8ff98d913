#include "analysis/workspace/workspace.h"

#include <algorithm>
#include <climits>

#include "analysis/base/paths.h"
#include "analysis/workspace/contents.h"
#include "analysis/workspace/flags.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

void insertSorted(std::vector<Name>& paths, Name path) {
  const auto place = std::ranges::lower_bound(paths, path);
  if (place == paths.end() || *place != path) paths.insert(place, path);
}

bool isFortranFile(Name path) { return isFortran(languageOf(path.str()).value_or(Language::C)); }

}  // namespace

Workspace::Workspace(const fs::path& root, const WorkspaceOptions& options)
    : root_(normalisedPath(root)), userFlags_{{root_, usableFlags(options.flags, ".")}} {
  scan(options);
  const bool isChosen = !options.buildFolder.empty();
  for (const fs::path& place : isChosen ? std::vector{options.buildFolder} : findDatabases(root_.str())) {
    try {
      readCompileDatabase(place, root_, database_);
    } catch (const std::runtime_error& error) {
      problems_.push_back(std::string("ignoring ") + error.what());
    }
  }
  // A database further up that knows none of these files belongs to another project.
  if (!isChosen && std::ranges::none_of(sources_, [&](Name path) { return isInDatabase(path); })) database_.clear();
}

void Workspace::scan(const WorkspaceOptions& options) {
  struct Folder {
    fs::path path;
    bool isExcluded;
  };
  std::vector<Folder> folders{{root_.str(), false}};
  std::vector<fs::path> buildFiles;
  size_t scanned = 0;
  for (size_t next = 0; next < folders.size() && scanned < options.maxEntries; ++next) {
    const Folder folder = folders[next];
    for (const fs::directory_entry& entry : entriesOf(folder.path, options.maxEntries - scanned)) {
      ++scanned;
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.') || name == "CMakeFiles") continue;
      const auto isExcluded = [&] { return folder.isExcluded || (options.isExcluded && options.isExcluded(entry)); };
      std::error_code error;
      if (entry.is_directory(error)) {
        if (!entry.is_symlink(error)) folders.push_back({entry.path(), isExcluded()});
        continue;
      }
      if (isSourceFile(name) && !entry.is_other(error) && !isExcluded()) sources_.emplace_back(entry.path().string());
      if (isHeaderFile(name) && entry.is_regular_file(error)) headers_.emplace_back(entry.path().string());
      if (unreadKindOf(name) && !isExcluded()) unread_.emplace_back(entry.path().string());
      if (isBuildFile(name)) buildFiles.push_back(entry);
    }
  }
  if (scanned >= options.maxEntries) problems_.push_back(root_.str() + " holds too many files; some were left out");
  std::ranges::sort(sources_);
  std::ranges::sort(headers_);
  std::ranges::sort(unread_);
  for (const fs::path& file : buildFiles) buildFiles_.add(file, sources_);
}

void Workspace::setFlagsIn(Name folder, const std::vector<std::string>& flags) {
  userFlags_.emplace_back(folder, usableFlags(flags, "."));
}

void Workspace::add(Name path) {
  if (isHeaderFile(path.str())) insertSorted(headers_, path);
  if (isSourceFile(path.str())) insertSorted(sources_, path);
}

void Workspace::remove(Name path) {
  std::erase(headers_, path);
  std::erase(sources_, path);
}

std::vector<std::string> Workspace::buildFlags(Name path) const {
  if (const auto found = database_.find(path); found != database_.end()) return found->second.flags;
  std::pair<int, Name> nearest{INT_MAX, Name()};
  for (const auto& [other, command] : database_) {
    if (isFortranFile(other) == isFortranFile(path)) nearest = std::min(nearest, {folderDistance(path, other), other});
  }
  if (nearest.second.empty()) return buildFiles_.macrosFor(path, languageFor(path, {}));
  std::vector<std::string> flags = database_.at(nearest.second).flags;
  std::erase_if(flags, [](auto& flag) { return flag.starts_with("-x") || flag.ends_with("-form"); });
  return flags;
}

Language Workspace::languageFor(Name path, const std::vector<std::string>& flags) const {
  Language language = languageOf(path.str()).value_or(Language::C);
  if (language == Language::C && isHeaderFile(path.str()) && !sources_.empty()) {
    // A `.h` file is written in the language of the sources around it.
    const Name nearest = std::ranges::min(sources_, {}, [&](Name source) {
      return std::pair(folderDistance(path, source), languageOf(source.str()) != Language::Cxx);
    });
    if (languageOf(nearest.str()) == Language::Cxx) language = Language::Cxx;
  }
  for (const std::string& flag : flags) {
    if (isFortran(language)) {
      if (flag == "-ffree-form") language = Language::FortranFree;
      if (flag == "-ffixed-form") language = Language::FortranFixed;
    } else if (flag.starts_with("-xc")) {
      language = flag == "-xc" ? Language::C : Language::Cxx;
    }
  }
  return language;
}

frontend::ParseRequest Workspace::requestFor(Name path, std::string text) const {
  std::vector<std::string> flags = buildFlags(path);
  const auto holdsPath = [&](Name folder) { return isWithin(path.str(), folder.str()); };
  const auto own =
      std::find_if(userFlags_.rbegin(), userFlags_.rend() - 1, [&](auto& each) { return holdsPath(each.first); });
  flags.insert(flags.end(), own->second.begin(), own->second.end());
  const Language language = languageFor(path, flags);
  std::ranges::move(environmentFlags(language), std::back_inserter(flags));
  return {.path = path,
          .language = language,
          .text = std::move(text),
          .flags = std::move(flags),
          .flagsAreComplete = isInDatabase(path) && database_.at(path).isComplete,
          .buildMayPromoteReals = isFortran(language) && buildFiles_.mayPromoteReals(path),
          .headers = headers_};
}

}  // namespace mpils::workspace
