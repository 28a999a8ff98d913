#include "analysis/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/scope/unique_fd.hpp>
#include <cstring>

namespace mpils {
namespace {

File unusable(std::string problem) { return {.problem = std::move(problem)}; }

File unreadable() {
  return unusable(errno == ENOENT ? "no such file" : std::string("can't be read: ") + std::strerror(errno));
}

File checked(Text text) {
  const std::string& bytes = text->bytes();
  if (bytes.size() > maxFileSize) return unusable("is larger than " + std::to_string(maxFileSize >> 20) + " MB");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return unusable("is UTF-16; save it as UTF-8");
  constexpr size_t sniffedBytes = 8000;
  if (std::string_view(bytes).substr(0, sniffedBytes).find('\0') != std::string_view::npos) {
    return unusable("is a binary file, not source code");
  }
  return {.text = std::move(text)};
}

File readWhole(Name path, size_t size) {
  const boost::scope::unique_fd file(open(path.str().c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return unreadable();
  std::string bytes(std::min(size, maxFileSize + 1), '\0');
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = read(file.get(), bytes.data() + done, bytes.size() - done);
    if (count < 0) return unreadable();
    if (count == 0) break;
    done += count;
  }
  bytes.resize(done);
  return checked(std::make_shared<SourceText>(std::move(bytes)));
}

}  // namespace

bool sameText(const Text& left, const Text& right) {
  return left == right || (left && right && left->bytes() == right->bytes());
}

File Disk::read(Name path) {
  const Stamp stamp = stampAt(path);
  struct stat status{};
  if (stat(path.str().c_str(), &status) != 0) return unreadable();
  if (!S_ISREG(status.st_mode)) return unusable("is not a regular file");
  {
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find(path);
    if (found != files_.end() && found->second.first == stamp) return found->second.second;
  }
  File file = readWhole(path, status.st_size);
  const std::scoped_lock lock(mutex_);
  files_[path] = {stamp, file};
  return file;
}

Files::Files(const Files& base, Buffers changes) : disk_(base.disk_), buffers_(std::move(changes)) {
  buffers_.insert(base.buffers_.begin(), base.buffers_.end());
  const std::scoped_lock lock(base.mutex_);
  seen_ = base.seen_;
  stamps_ = base.stamps_;
}

File Files::read(Name path) const {
  if (const auto buffer = buffers_.find(path); buffer != buffers_.end()) return checked(buffer->second);
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = seen_.try_emplace(path);
  if (isNew) entry->second = disk_->read(path);
  return entry->second;
}

bool Files::holds(std::span<const Lookup> lookups) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(lookups, [&](const Lookup& lookup) {
    const auto [entry, isNew] = stamps_.try_emplace(lookup.path);
    if (isNew) entry->second = stampAt(lookup.path);
    return lookup.holds(entry->second, buffers_.contains(lookup.path));
  });
}

std::vector<Name> Files::pathsRead() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Name> paths;
  paths.reserve(seen_.size());
  for (const auto& [path, file] : seen_) paths.push_back(path);
  std::ranges::sort(paths);
  return paths;
}

std::optional<Buffers> applyEdits(const Files& files, std::span<const Edit> edits) {
  std::map<Name, std::vector<Edit>> editsByFile;
  for (const Edit& edit : edits) editsByFile[edit.where.path].push_back(edit);
  Buffers result;
  for (const auto& [path, fileEdits] : editsByFile) {
    const Text before = files.read(path).text;
    auto after = before ? mpils::applyEdits(before->bytes(), fileEdits) : std::nullopt;
    if (!after) return std::nullopt;
    result[path] = std::make_shared<SourceText>(before->savedFormOf(*after));
  }
  return result;
}

}  // namespace mpils
