#include "analysis/project/workspace.h"

#include <algorithm>
#include <climits>

#include "analysis/project/database.h"
#include "analysis/project/flags.h"
#include "analysis/project/paths.h"

namespace mpils::project {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view databaseName = "compile_commands.json";

std::vector<fs::directory_entry> entriesOf(const fs::path& folder, size_t limit) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    entries.push_back(*at);
    if (entries.size() >= limit) break;
  }
  std::ranges::sort(entries);
  return entries;
}

fs::path findDatabase(const fs::path& root, size_t maxEntries) {
  std::vector<fs::path> folders{root};
  for (const fs::directory_entry& entry : entriesOf(root, maxEntries)) {
    if (entry.path().filename().string().starts_with("build")) folders.push_back(entry.path());
  }
  for (fs::path folder = root; folder.has_relative_path();) {
    folder = folder.parent_path();
    folders.insert(folders.end(), {folder, folder / "build"});
  }
  std::error_code error;
  const auto found = std::ranges::find_if(folders, [&](auto& at) { return fs::exists(at / databaseName, error); });
  return found == folders.end() ? fs::path() : *found;
}

void insertSorted(std::vector<Name>& paths, Name path) {
  const auto place = std::ranges::lower_bound(paths, path);
  if (place == paths.end() || *place != path) paths.insert(place, path);
}

bool isFortranFile(Name path) { return isFortran(languageOf(path.str()).value_or(Language::C)); }

}  // namespace

Workspace::Workspace(const fs::path& root, const WorkspaceOptions& options)
    : root_(normalisedPath(root)), userFlags_(usableFlags(options.flags, ".")) {
  scan(options);
  if (!options.buildFolder.empty()) {
    loadDatabase(options.buildFolder);
  } else if (const fs::path folder = findDatabase(root_.str(), options.maxEntries); !folder.empty()) {
    loadDatabase(folder);
    // A database further up that knows none of these files belongs to another project.
    if (std::ranges::none_of(sources_, [&](Name path) { return isInDatabase(path); })) database_.clear();
  }
}

void Workspace::scan(const WorkspaceOptions& options) {
  struct Folder {
    fs::path path;
    bool isExcluded;
  };
  std::vector<Folder> folders{{root_.str(), false}};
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
      } else if (isHeaderFile(name)) {
        if (entry.is_regular_file(error)) headers_.emplace_back(entry.path().string());
      } else if (isSourceFile(name) && !entry.is_other(error) && !isExcluded()) {
        sources_.emplace_back(entry.path().string());
      }
    }
  }
  if (scanned >= options.maxEntries) problems_.push_back(root_.str() + " holds too many files; some were left out");
  std::ranges::sort(sources_);
  std::ranges::sort(headers_);
}

void Workspace::loadDatabase(const fs::path& buildFolder) {
  const Name file = normalisedPath(buildFolder.filename() == databaseName ? buildFolder : buildFolder / databaseName);
  try {
    database_ = readCompileDatabase(file.str());
  } catch (const std::runtime_error& error) {
    problems_.push_back("ignoring " + file.str() + ": " + error.what());
  }
}

void Workspace::add(Name path) {
  if (isHeaderFile(path.str())) insertSorted(headers_, path);
  if (isSourceFile(path.str())) insertSorted(sources_, path);
}

void Workspace::remove(Name path) {
  std::erase(headers_, path);
  std::erase(sources_, path);
}

std::vector<std::string> Workspace::databaseFlags(Name path) const {
  if (const auto found = database_.find(path); found != database_.end()) return found->second;
  std::pair<int, Name> nearest{INT_MAX, Name()};
  for (const auto& [other, flags] : database_) {
    if (isFortranFile(other) == isFortranFile(path)) nearest = std::min(nearest, {folderDistance(path, other), other});
  }
  if (nearest.second.empty()) return {};
  std::vector<std::string> flags = database_.at(nearest.second);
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
  std::vector<std::string> flags = databaseFlags(path);
  flags.insert(flags.end(), userFlags_.begin(), userFlags_.end());
  const Language language = languageFor(path, flags);
  return {.path = path,
          .language = language,
          .text = std::move(text),
          .flags = std::move(flags),
          .flagsAreComplete = isInDatabase(path),
          .headers = headers_};
}

}  // namespace mpils::project
