// Which files of a project are none of the user's business: those that the settings exclude or that Git ignores.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "analysis/base/paths.h"
#include "analysis/workspace/settings.h"

namespace mpils::workspace {

/// Thread-safe.
class Exclusions {
 public:
  /// The .gitignore files of `root` and below count, and so does each mpils.toml below it.
  Exclusions(std::filesystem::path root, const Settings& settings);

  /// Whether the settings, or those of a folder on the way, exclude the path or a folder above it.
  bool isExcluded(const std::filesystem::path& path) const;
  /// Whether Git ignores the path, or a folder between it and `top`, and doesn't track it. Generated sources are
  /// usually ignored, so such files still supply definitions, and are only left out of reports.
  bool isIgnored(const std::filesystem::path& path, const std::filesystem::path& top) const;
  /// The settings below the root that `isExcluded` has come across, outer ones first. Wrong ones count as empty here.
  std::vector<Settings> nestedSettings() const;

 private:
  /// The settings of `folder` and of those between it and the root.
  const std::vector<const Settings*>& nestedSettingsAt(const std::filesystem::path& folder) const;
  const std::vector<std::string>& gitPatterns(const std::filesystem::path& folder) const;
  bool isTracked(const std::filesystem::path& path) const;

  std::filesystem::path root_;
  Settings settings_;
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, Settings> nested_;
  mutable std::map<std::string, std::vector<const Settings*>> nestedByFolder_;
  mutable std::map<std::string, std::vector<std::string>> gitPatterns_;
  mutable std::map<std::string, std::vector<std::string>> trackedByRepository_;
};

}  // namespace mpils::workspace
