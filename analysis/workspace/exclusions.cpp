#include "analysis/workspace/exclusions.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "analysis/base/files.h"
#include "analysis/workspace/repository.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

std::pair<std::string_view, std::string_view> splitFirst(std::string_view path) {
  const size_t slash = path.find('/');
  return {path.substr(0, slash), slash == std::string_view::npos ? "" : path.substr(slash + 1)};
}

bool matchesComponents(std::string_view pattern, std::string_view path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  const auto [wanted, patternRest] = splitFirst(pattern);
  const auto [name, pathRest] = splitFirst(path);
  if (wanted != "**") {
    return fnmatch(std::string(wanted).c_str(), std::string(name).c_str(), 0) == 0 &&
           matchesComponents(patternRest, pathRest);
  }
  if (patternRest.empty()) return true;
  if (splitFirst(patternRest).first == "**") return matchesComponents(patternRest, path);
  return matchesComponents(patternRest, path) || matchesComponents(pattern, pathRest);
}

bool matches(std::string_view pattern, std::string_view relative, bool isFolder) {
  if (pattern.ends_with('/')) {
    if (!isFolder) return false;
    pattern.remove_suffix(1);
  }
  if (pattern.find('/') == std::string_view::npos)
    return matchesComponents(pattern, relative.substr(relative.rfind('/') + 1));
  if (pattern.starts_with("./")) pattern.remove_prefix(1);
  return matchesComponents(pattern.substr(pattern.starts_with('/') ? 1 : 0), relative);
}

/// The last pattern that matches decides.
std::optional<bool> verdictOf(const std::vector<std::string>& patterns, const fs::path& base, const fs::path& path) {
  if (patterns.empty()) return std::nullopt;
  const std::string relative = path.lexically_relative(base);
  std::error_code ignored;
  const bool isFolder = fs::is_directory(path, ignored);
  for (const std::string_view pattern : std::views::reverse(patterns)) {
    const bool isNegated = pattern.starts_with('!');
    if (matches(pattern.substr(isNegated ? 1 : 0), relative, isFolder)) return !isNegated;
  }
  return std::nullopt;
}

bool isBelow(const fs::path& path, const fs::path& folder) {
  return path != folder && isWithin(path.native(), folder.native());
}

bool excludes(const Settings& settings, const fs::path& path) {
  if (settings.excluded.empty()) return false;
  for (fs::path at = path; isBelow(at, settings.folder); at = at.parent_path()) {
    if (verdictOf(settings.excluded, settings.folder, at).value_or(false)) return true;
  }
  return false;
}

}  // namespace

Exclusions::Exclusions(fs::path root, const Settings& settings) : root_(std::move(root)), settings_(settings) {}

bool Exclusions::isExcluded(const fs::path& path) const {
  return excludes(settings_, path) ||
         std::ranges::any_of(nestedSettingsAt(path.parent_path()),
                             [&](const Settings* nested) { return excludes(*nested, path); });
}

const std::vector<const Settings*>& Exclusions::nestedSettingsAt(const fs::path& folder) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = nestedByFolder_.try_emplace(folder);
  if (!isNew || !isBelow(folder, root_)) return entry->second;
  entry->second = nestedSettingsAt(folder.parent_path());
  if (std::error_code ignored; !fs::exists(folder / settingsFileName, ignored)) return entry->second;
  Settings& settings = nested_[folder];
  try {
    settings = findSettings(folder);
  } catch (const InputError&) {
    // It is reported when a file in that folder is checked, and must not stop the check of others.
    settings.folder = folder;
  }
  entry->second.push_back(&settings);
  return entry->second;
}

std::vector<Settings> Exclusions::nestedSettings() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Settings> all;
  all.reserve(nested_.size());
  for (const auto& [folder, settings] : nested_) all.push_back(settings);
  return all;
}

bool Exclusions::isTracked(const fs::path& path) const {
  const fs::path real = withoutLinks(path.parent_path()) / path.filename();
  const fs::path repository = repositoryAround(real.parent_path());
  if (repository.empty()) return false;
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = trackedByRepository_.try_emplace(repository);
  if (isNew) entry->second = trackedFiles(repository);
  return std::ranges::binary_search(entry->second, real.lexically_relative(repository).native());
}

bool Exclusions::isIgnored(const fs::path& path, const fs::path& top) const {
  for (fs::path at = path; isBelow(at, top); at = at.parent_path()) {
    std::optional<bool> verdict;
    for (fs::path base = at; !verdict && isBelow(base, root_);) {
      base = base.parent_path();
      verdict = verdictOf(gitPatterns(base), base, at);
    }
    if (verdict.value_or(false)) return !isTracked(path);
  }
  return false;
}

const std::vector<std::string>& Exclusions::gitPatterns(const fs::path& folder) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = gitPatterns_.try_emplace(folder);
  const Text text = isNew ? Disk().read(Name((folder / ".gitignore").native())).text : nullptr;
  for (uint32_t number = 1; text && number <= text->lineCount(); ++number) {
    std::string_view line = text->line(number);
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    if (!line.empty() && !line.starts_with('#')) entry->second.emplace_back(line);
  }
  return entry->second;
}

}  // namespace mpils::workspace
