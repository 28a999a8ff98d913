// What the paths on a command line stand for: the projects to check, and the files that a fix may edit.
#pragma once

#include <vector>

#include "analysis/ide/driver.h"

namespace mpils::ide {

/// Whether an mpils.toml excludes `path`: the nearest, or one further up that applies to `top`.
bool isExcluded(Name path, Name top);

class Selection {
 public:
  /// Throws InputError if an mpils.toml is wrong.
  Selection(Driver& driver, std::span<const Name> paths);

  /// A folder with an mpils.toml is a project of its own, and comes after the one around it.
  const std::vector<workspace::Targets>& projects() const { return projects_; }
  /// The folders that were given and hold no source that is checked.
  const std::vector<Name>& barrenFolders() const { return barrenFolders_; }
  /// Why the file is not the command's to edit. Empty if it is.
  std::string reasonToSpare(Name path) const;

 private:
  std::vector<Name> files_;
  std::vector<Name> folders_;
  std::vector<workspace::Targets> projects_;
  std::vector<Name> barrenFolders_;
  std::vector<std::pair<Name, std::shared_ptr<const workspace::Project>>> projectsOfFolders_;
};

}  // namespace mpils::ide
