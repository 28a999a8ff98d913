#include "analysis/ide/selection.h"

#include <algorithm>
#include <set>

namespace mpils::ide {
namespace {

namespace fs = std::filesystem;

/// The scan of a project passes over hidden folders and links to folders.
bool isScanned(Name folder, Name root) {
  for (fs::path at = folder.str(); at != root.str() && at.has_relative_path(); at = at.parent_path()) {
    if (std::error_code ignored; at.filename().native().starts_with('.') || fs::is_symlink(at, ignored)) return false;
  }
  return true;
}

}  // namespace

bool isExcluded(Name path, Name top) {
  const fs::path folder = fs::path(path.str()).parent_path();
  const workspace::Settings settings =
      workspace::findSettings(isWithin(folder.native(), top.str()) ? fs::path(top.str()) : folder);
  return workspace::Exclusions(settings.folder.empty() ? fs::path(top.str()) : settings.folder, settings)
      .isExcluded(path.str());
}

Selection::Selection(Driver& driver, std::span<const Name> paths) {
  std::map<Name, workspace::Targets> groups;
  const auto addFolder = [&](Name root, Name folder) {
    groups[root].root = {root, true};
    groups[root].folders.push_back(folder);
  };
  for (const workspace::Targets& targets : groupByProject(paths)) {
    const Name root = targets.root.folder;
    files_.insert(files_.end(), targets.files.begin(), targets.files.end());
    folders_.insert(folders_.end(), targets.folders.begin(), targets.folders.end());
    if (!targets.files.empty())
      groups.try_emplace(root, workspace::Targets{targets.root}).first->second.files = targets.files;
    for (const Name folder : targets.folders) addFolder(isScanned(folder, root) ? root : folder, folder);
  }

  // A nested project's root sorts after the outer one, so the loop comes to those that it adds.
  std::set<Name> fertile;
  for (const auto& [root, targets] : groups) {
    const auto project = driver.projectAt(targets.root);
    for (const Name folder : targets.folders) {
      projectsOfFolders_.emplace_back(folder, project);
      for (const workspace::Settings& nested : project->settings().nested) {
        const Name inner(nested.folder.native());
        const bool isWanted =
            isWithin(inner.str(), folder.str()) &&
            !project->exclusions().isIgnored(nested.folder / workspace::settingsFileName, folder.str());
        if (isWanted && std::ranges::count(groups[inner].folders, inner) == 0) addFolder(inner, inner);
      }
    }
    for (const Name source : project->sourcesIn(targets.folders)) {
      for (const Name folder : folders_) {
        if (isSourceFile(source.str()) && isWithin(source.str(), folder.str())) fertile.insert(folder);
      }
    }
    projects_.push_back(targets);
  }
  std::ranges::copy_if(folders_, std::back_inserter(barrenFolders_),
                       [&](Name folder) { return !fertile.contains(folder); });
}

std::string Selection::reasonToSpare(Name path) const {
  const Name current = normalisedPath(".");
  const Name real(withoutLinks(path.str()).native());
  std::string reason = "lies outside the paths that were given";
  if (std::ranges::any_of(files_, [&](Name file) { return withoutLinks(file.str()) == real.str(); }))
    return isExcluded(path, current) || isExcluded(real, current) ? "is excluded" : "";
  for (const Name folder : folders_) {
    // A link in the folder gives no leave to edit what it points to.
    const fs::path realFolder = withoutLinks(folder.str());
    if (!isWithin(real.str(), realFolder.native())) continue;
    const Name target = normalisedPath(folder.str() / fs::path(real.str()).lexically_relative(realFolder));
    const workspace::Project& project =
        *std::ranges::find(projectsOfFolders_, folder, [](auto& each) { return each.first; })->second;
    if (isExcluded(path, folder) || isExcluded(target, folder)) return "is excluded";
    if (!project.exclusions().isIgnored(target.str(), folder.str())) return "";
    reason = "is ignored by Git";
  }
  return reason;
}

}  // namespace mpils::ide
