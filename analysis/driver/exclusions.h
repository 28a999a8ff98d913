// Which files of a project are none of the user's business: those that the settings exclude or that Git ignores.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "analysis/driver/settings.h"

namespace mpils::driver {

/// Thread-safe.
class Exclusions {
 public:
  /// The .gitignore files of `root` and below count.
  Exclusions(std::filesystem::path root, const Settings& settings);

  /// Whether the settings exclude the path or a folder above it.
  bool isExcluded(const std::filesystem::path& path) const;
  /// Whether Git ignores the path, or a folder between it and `top`. Generated sources are usually ignored, so such
  /// files still supply definitions, and are only left out of reports.
  bool isIgnored(const std::filesystem::path& path, const std::filesystem::path& top) const;

 private:
  const std::vector<std::string>& gitPatterns(const std::filesystem::path& folder) const;

  std::filesystem::path root_;
  std::filesystem::path settingsFolder_;
  std::vector<std::string> patterns_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::vector<std::string>> gitPatterns_;
};

/// Whether `path` is `folder` or lies below it. Both are normalised.
bool isWithin(std::string_view path, std::string_view folder);

}  // namespace mpils::driver
