// What mpils needs to know of Git. It is read from the repository's files, as running Git would obey a project's hooks
// and settings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace mpils::workspace {

/// The nearest folder at or above `folder` that has `.git`. Empty if there is none.
std::filesystem::path repositoryAround(const std::filesystem::path& folder);
/// The same, but a submodule counts as part of the repository that holds it.
std::filesystem::path checkoutAround(const std::filesystem::path& folder);

/// The paths in the repository's index, sorted and relative to it.
std::vector<std::string> trackedFiles(const std::filesystem::path& repository);

}  // namespace mpils::workspace
