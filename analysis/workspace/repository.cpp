#include "analysis/workspace/repository.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <climits>

#include "analysis/workspace/contents.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

constexpr size_t maxIndexBytes = size_t{512} << 20;

std::string lineIn(const fs::path& file) { return boost::trim_copy(contentsOf(file).value_or("")); }

/// In a worktree or a submodule, `.git` is a file that names it.
fs::path gitFolderOf(const fs::path& repository) {
  constexpr std::string_view prefix = "gitdir: ";
  const std::string link = lineIn(repository / ".git");
  return repository / (link.starts_with(prefix) ? link.substr(prefix.size()) : ".git");
}

/// Versions 2 to 4 of gitformat-index(5). A damaged one yields the paths before the damage.
class IndexReader {
 public:
  IndexReader(std::string_view bytes, size_t hashSize) : rest_(bytes), hashSize_(hashSize) {}

  void readInto(std::vector<std::string>& paths) {
    if (take(4) != "DIRC") return;
    const size_t version = number(4);
    std::string path;
    for (size_t count = number(4); count > 0 && !rest_.empty(); --count) {
      constexpr size_t statBytes = 40, extendedFlag = 0x4000, alignment = 8;
      const size_t start = rest_.size();
      take(statBytes + hashSize_);
      if (number(2) & extendedFlag) take(2);
      // Version 4 says how much of the last path to drop.
      path.resize(version == 4 ? path.size() - std::min(variableNumber(), path.size()) : 0);
      path += take(rest_.find('\0'));
      take(version == 4 ? 1 : alignment - (start - rest_.size()) % alignment);
      if (path.size() > PATH_MAX) return;
      paths.push_back(path);
    }
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  size_t number(size_t bytes) {
    size_t value = 0;
    for (const char byte : take(bytes)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  size_t variableNumber() {
    size_t byte = number(1);
    size_t value = byte & 0x7F;
    while (byte & 0x80) {
      byte = number(1);
      value = (value + 1) << 7 | (byte & 0x7F);
    }
    return value;
  }

  std::string_view rest_;
  size_t hashSize_;
};

}  // namespace

fs::path repositoryAround(const fs::path& folder) {
  for (fs::path at = folder; at.has_relative_path(); at = at.parent_path()) {
    if (std::error_code ignored; fs::exists(at / ".git", ignored)) return at;
  }
  return {};
}

fs::path checkoutAround(const fs::path& folder) {
  fs::path repository = repositoryAround(folder);
  while (!repository.empty() && lineIn(repository / ".git").find("/modules/") != std::string::npos) {
    const fs::path outer = repositoryAround(repository.parent_path());
    if (outer.empty()) break;
    repository = outer;
  }
  return repository;
}

std::vector<std::string> trackedFiles(const fs::path& repository) {
  const fs::path folder = gitFolderOf(repository);
  const std::string configuration = lineIn(folder / lineIn(folder / "commondir") / "config");
  const size_t hashSize = configuration.find("objectformat = sha256") == std::string::npos ? 20 : 32;
  std::vector<std::string> paths;
  // A split index keeps most of its entries in a shared file.
  for (const fs::directory_entry& entry : entriesOf(folder, 1000)) {
    const std::string name = entry.path().filename();
    if (name == "index" || name.starts_with("sharedindex."))
      IndexReader(contentsOf(entry, maxIndexBytes).value_or(""), hashSize).readInto(paths);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace mpils::workspace
