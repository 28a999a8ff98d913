#include "analysis/base/draft.h"
#include <fcntl.h>
#include <unistd.h>
#include <format>
#include <random>

namespace mpils {

Draft::Draft(std::filesystem::path target, mode_t mode) : target_(std::move(target)) {
  // The name begins like the target's, which may have no room for more.
  constexpr size_t keptLength = 64;
  const std::string name =
      std::format("{}.mpils-{:08x}", target_.filename().native().substr(0, keptLength), std::random_device()());
  const std::string path = target_.parent_path() / name;
  file_.reset(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file_) path_ = path;
}

Draft::~Draft() {
  if (!path_.empty()) unlink(path_.c_str());
}

bool Draft::write(std::string_view bytes) const { return file_ && writeAt(file_.get(), 0, bytes); }

bool Draft::sync() const { return fsync(file_.get()) == 0; }

bool Draft::commit() {
  if (rename(path_.c_str(), target_.c_str()) != 0) return false;
  path_.clear();
  return true;
}

bool writeAt(int file, size_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) return false;
    bytes.remove_prefix(count);
    offset += count;
  }
  return true;
}

}  // namespace mpils
