// The files of a project and how each is compiled. Nothing here runs any of the project's code.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "analysis/frontend/request.h"
#include "analysis/workspace/builds/build_files.h"
#include "analysis/workspace/database.h"

namespace mpils::workspace {

struct WorkspaceOptions {
  /// Holds compile_commands.json. If empty, the root, its build folders and the root's parents are tried.
  std::filesystem::path buildFolder;
  /// The user's own, from the command line or the settings. Paths count from the current folder.
  std::vector<std::string> flags;
  /// Asked of each file and folder. An excluded file is no source, but may still be included.
  std::function<bool(const std::filesystem::path&)> isExcluded;
  /// The scan goes breadth first and stops here, so that a home folder opened by mistake doesn't stall the start.
  size_t maxEntries = 200'000;
};

class Workspace {
 public:
  /// Scans `root`, leaving out hidden folders and links to folders.
  explicit Workspace(const std::filesystem::path& root, const WorkspaceOptions& options = {});

  Name root() const { return root_; }
  /// All three are sorted.
  const std::vector<Name>& sources() const { return sources_; }
  const std::vector<Name>& headers() const { return headers_; }
  /// Sources of the kinds that mpils can't read.
  const std::vector<Name>& unread() const { return unread_; }
  /// What the user should hear of, such as a compile database that can't be read.
  const std::vector<std::string>& problems() const { return problems_; }

  /// For files that appear or vanish after the scan.
  void add(Name path);
  void remove(Name path);

  /// The files in `folder` get these in place of the user's flags. Outer folders must come first.
  void setFlagsIn(Name folder, const std::vector<std::string>& flags);

  bool isInDatabase(Name path) const { return database_.contains(path); }
  /// Fills in all but `isOpen` and `unsaved`. A file that the database lacks borrows its nearest neighbour's flags,
  /// or else gets the macros of its build files.
  frontend::ParseRequest requestFor(Name path, std::string text) const;

 private:
  void scan(const WorkspaceOptions& options);
  std::vector<std::string> buildFlags(Name path) const;
  Language languageFor(Name path, const std::vector<std::string>& flags) const;

  Name root_;
  std::vector<Name> sources_;
  std::vector<Name> headers_;
  std::vector<Name> unread_;
  std::vector<std::string> problems_;
  std::vector<std::pair<Name, std::vector<std::string>>> userFlags_;  ///< By folder, the root first.
  BuildFiles buildFiles_{root_};
  Database database_;
};

}  // namespace mpils::workspace
