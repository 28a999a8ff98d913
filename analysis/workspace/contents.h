// The small reads that finding a project's flags and files takes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mpils::workspace {

/// Empty if it is no regular file, is larger than `limit`, or can't be read.
std::optional<std::string> contentsOf(const std::filesystem::path& file, size_t limit = size_t{4} << 20);
/// At most `limit` of them, sorted.
std::vector<std::filesystem::directory_entry> entriesOf(const std::filesystem::path& folder, size_t limit);

}  // namespace mpils::workspace
