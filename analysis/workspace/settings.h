// mpils.toml. It comes with an untrusted project, so it holds data only and names nothing to run.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/base/finding.h"
#include "analysis/workspace/wrappers.h"

namespace mpils::workspace {

constexpr std::string_view settingsFileName = "mpils.toml";
constexpr int maxRankCount = 1024;

/// A `[[run]]`: how the user starts a program. The paths lie within the folder of the settings.
struct RunSettings {
  std::filesystem::path program;  ///< The file with its `main`. Empty for every program.
  std::optional<int> rankCount;
  std::vector<std::string> arguments;
  std::filesystem::path folder;
  std::filesystem::path standardInput;  ///< May be empty.
};

struct Settings {
  std::filesystem::path folder;  ///< Holds the file. Empty if there is none.
  std::string text;              ///< Of the file, to notice a change.
  std::vector<int> rankCounts;
  std::vector<std::string> flags;  ///< As project::usableFlags leaves them.
  std::filesystem::path buildFolder;
  std::vector<std::string> excluded;  ///< Patterns as in .gitignore.
  bool useModel = true;
  std::map<std::string, bool, std::less<>> switches;  ///< By rule or family. A rule's own wins.
  std::vector<Wrapper> wrappers;
  std::vector<RunSettings> runs;
  std::vector<Settings> nested;  ///< Of the folders below that have their own, outer ones first.

  /// These, or the nested ones that are nearest to `path`.
  const Settings& nearestTo(Name path) const;
  bool isEnabled(const Finding& finding) const;
  bool hasSameSource(const Settings& other) const { return folder == other.folder && text == other.text; }
};

/// Throws InputError with the file, line and cause.
Settings parseSettings(std::string_view text, const std::filesystem::path& file);
/// From `folder` or the nearest folder above it that has the file; the defaults if none has.
Settings findSettings(const std::filesystem::path& folder);

/// Rules and families, as settings and `ignore` comments may name them.
std::vector<std::string_view> switchNames();

/// What mpils.toml says, if anything.
std::optional<int> givenMpiVersion(const Settings& settings);

}  // namespace mpils::workspace
