#include "analysis/workspace/builds/build_files.h"

#include <algorithm>
#include <ranges>

#include "analysis/base/lexer.h"
#include "analysis/base/paths.h"
#include "analysis/frontend/guards.h"
#include "analysis/workspace/builds/cmake_lists.h"
#include "analysis/workspace/builds/makefile.h"
#include "analysis/workspace/contents.h"
#include "analysis/workspace/flags.h"
#include "analysis/workspace/kind_flags.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view cmakeListsName = "CMakeLists.txt";

bool isMakefile(const fs::path& file) {
  const std::string name = lowerCase(file.filename().native());
  return name.starts_with("make") || name.ends_with(".mk") || name == "gnumakefile";
}

bool isDefaultMakefile(const fs::path& file) {
  return file.filename() == "Makefile" || file.filename() == "makefile" || file.filename() == "GNUmakefile";
}

std::string textOf(const fs::path& file) { return contentsOf(file).value_or(""); }

/// A size is left unknown, since users change it from build to build, and assertions stay on for what they tell.
bool isUsefulSwitch(const std::string& flag) {
  const size_t equals = std::min(flag.find('='), flag.size());
  const std::string name = flag.substr(2, equals - 2), value = equals < flag.size() ? flag.substr(equals + 1) : "1";
  return flag.starts_with("-D") && frontend::isMacroName(name) &&
         (value == "0" || value == "1" || frontend::isMacroName(value)) && name != "NDEBUG" &&
         !frontend::concernsMpi(name);
}

std::vector<std::string> macrosOfMost(const std::vector<CompilerOptions>& builds, Language language) {
  std::map<std::string, size_t> votes;
  size_t voters = 0;
  for (const CompilerOptions& build : builds) {
    const std::string& text = isFortran(language) ? build.fortran : language == Language::C ? build.c : build.cxx;
    std::vector<std::string> words = splitCommand(text);
    std::erase_if(words, [](const std::string& word) { return word.starts_with('@'); });
    std::map<std::string, std::string> lastByName;
    for (const std::string& flag : usableFlags(words, "/")) {
      if (flag.starts_with("-D") || flag.starts_with("-U")) lastByName[flag.substr(2, flag.find('=') - 2)] = flag;
    }
    for (const std::string& flag : std::views::values(lastByName)) ++votes[flag];
    voters += lastByName.empty() ? 0 : 1;
  }
  std::vector<std::string> macros;
  for (const auto& [flag, count] : votes) {
    if (2 * count > voters && isUsefulSwitch(flag)) macros.push_back(flag);
  }
  return macros;
}

}  // namespace

bool isBuildFile(std::string_view name) {
  const std::string lower = lowerCase(name);
  return !isSourceFile(name) && (isMakefile(name) || lower.starts_with("configure") || lower.ends_with(".cmake") ||
                                 name == cmakeListsName || name == "meson.build");
}

void BuildFiles::add(const fs::path& file, std::span<const Name> sources) {
  const fs::path folder = file.parent_path();
  folders_[folder].own.push_back(file);
  const auto next = std::ranges::lower_bound(sources, Name(folder.native() + "/"));
  if (folder != root_.str() && (next == sources.end() || !isWithin(next->str(), folder.native())))
    folders_[folder.parent_path()].fromSubfolders.push_back(file);
}

std::vector<const BuildFiles::Folder*> BuildFiles::foldersAbove(Name path) const {
  std::vector<const Folder*> above;
  for (fs::path at = path.str(); !folders_.empty() && at.has_relative_path();) {
    at = at.parent_path();
    if (const auto found = folders_.find(at); found != folders_.end()) above.push_back(&found->second);
  }
  return above;
}

std::vector<CompilerOptions> BuildFiles::readMakefiles(const Paths& files) const {
  std::vector<CompilerOptions> builds;
  for (const fs::path& file : files | std::views::filter(isMakefile)) {
    builds.push_back(optionsOfMakefile(textOf(file), [&](const std::string& name) {
      const Name included = normalisedPath(file.parent_path() / name);
      return isWithin(included.str(), root_.str()) ? textOf(included.str()) : "";
    }));
  }
  std::erase(builds, CompilerOptions());
  return builds;
}

std::vector<CompilerOptions> BuildFiles::buildsIn(const Folder& folder) const {
  const auto isCMakeLists = [](const fs::path& file) { return file.filename() == cmakeListsName; };
  if (const auto makefile = std::ranges::find_if(folder.own, isDefaultMakefile); makefile != folder.own.end()) {
    std::vector<CompilerOptions> builds = readMakefiles({*makefile});
    if (!builds.empty()) return builds;
  }
  if (const auto lists = std::ranges::find_if(folder.own, isCMakeLists); lists != folder.own.end()) {
    std::vector<std::string> texts;
    for (const Folder* outer : foldersAbove(Name(lists->native()))) {
      const auto found = std::ranges::find_if(outer->own, isCMakeLists);
      if (found != outer->own.end()) texts.insert(texts.begin(), textOf(*found));
    }
    return {optionsOfCMakeLists(texts)};
  }
  std::vector<CompilerOptions> builds = readMakefiles(folder.own);
  return builds.empty() ? readMakefiles(folder.fromSubfolders) : builds;
}

std::vector<std::string> BuildFiles::macrosFor(Name source, Language language) const {
  const std::scoped_lock lock(mutex_);
  for (const Folder* folder : foldersAbove(source)) {
    const auto [known, isNew] = folder->macros.try_emplace(isFortran(language) ? Language::FortranFree : language);
    if (isNew) {
      std::vector<CompilerOptions> builds = buildsIn(*folder);
      if (!builds.empty()) known->second = macrosOfMost(builds, language);
    }
    if (known->second) return *known->second;
  }
  return {};
}

bool BuildFiles::mayPromoteReals(Name source) const {
  const std::scoped_lock lock(mutex_);
  const auto promotes = [](const fs::path& file) { return mentionsPromotedReals(textOf(file)); };
  return std::ranges::any_of(foldersAbove(source), [&](const Folder* folder) {
    if (!folder->promotesReals) {
      folder->promotesReals =
          std::ranges::any_of(folder->own, promotes) || std::ranges::any_of(folder->fromSubfolders, promotes);
    }
    return *folder->promotesReals;
  });
}

}  // namespace mpils::workspace
