// What a project's makefiles and CMake files say about a source that no compile database lists.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "analysis/base/location.h"
#include "analysis/workspace/builds/options.h"

namespace mpils::workspace {

/// Whether a file of this name may hold a build's compiler flags.
bool isBuildFile(std::string_view name);

/// Files are read when first asked about. Thread-safe once they are added.
class BuildFiles {
 public:
  explicit BuildFiles(Name root) : root_(root) {}

  /// `sources` is sorted. A file in a folder without any, such as `config/`, also speaks for the folder above.
  void add(const std::filesystem::path& file, std::span<const Name> sources);

  /// As `-D` flags: the switches of the nearest build, if it is run without arguments. Of alternatives for several
  /// machines, the majority decides.
  std::vector<std::string> macrosFor(Name source, Language language) const;
  /// Whether any build of it names a flag that makes a default REAL 8 bytes.
  bool mayPromoteReals(Name source) const;

 private:
  using Paths = std::vector<std::filesystem::path>;

  struct Folder {
    Paths own;
    Paths fromSubfolders;
    mutable std::map<Language, std::optional<std::vector<std::string>>> macros;  ///< None if it sets no flags.
    mutable std::optional<bool> promotesReals;
  };

  /// The nearest first.
  std::vector<const Folder*> foldersAbove(Name path) const;
  std::vector<CompilerOptions> buildsIn(const Folder& folder) const;
  /// Those that set any flags.
  std::vector<CompilerOptions> readMakefiles(const Paths& files) const;

  Name root_;
  std::map<std::filesystem::path, Folder> folders_;
  mutable std::mutex mutex_;
};

}  // namespace mpils::workspace
