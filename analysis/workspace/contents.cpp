#include "analysis/workspace/contents.h"

#include <algorithm>
#include <fstream>

namespace mpils::workspace {

namespace fs = std::filesystem;

std::optional<std::string> contentsOf(const fs::path& file, size_t limit) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  if (error || size > limit) return std::nullopt;
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return std::nullopt;
  return bytes;
}

std::vector<fs::directory_entry> entriesOf(const fs::path& folder, size_t limit) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    entries.push_back(*at);
    if (entries.size() >= limit) break;
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace mpils::workspace
