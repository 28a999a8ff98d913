#include "analysis/base/replacing.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <boost/scope/unique_fd.hpp>
#include <csignal>
#include <cstring>
#include <list>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/base/draft.h"
#include "analysis/base/paths.h"

namespace mpils {
namespace {

namespace fs = std::filesystem;

/// Makes `from` into `to`. The file grows first, so that a full disk shows before anything is overwritten.
bool overwrite(int file, std::string_view from, std::string_view to) {
  const size_t shared = std::min(from.size(), to.size());
  return writeAt(file, shared, to.substr(shared)) && fsync(file) == 0 && writeAt(file, 0, to.substr(0, shared)) &&
         ftruncate(file, std::ssize(to)) == 0 && fsync(file) == 0;
}

/// An ACL is one of them.
std::map<std::string, std::string> attributesOf(int file) {
  std::map<std::string, std::string> attributes;
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t length = flistxattr(file, names.data(), names.size());
  for (const char* name = names.data(); name < names.data() + length; name += std::strlen(name) + 1)
    attributes[name] = value.substr(0, std::max<ssize_t>(fgetxattr(file, name, value.data(), value.size()), 0));
  return attributes;
}

/// False if `copy` can't be made the same to everyone, as when the original is another user's.
bool makeAlike(int copy, int original) {
  struct stat status{};
  if (fstat(original, &status) != 0 || status.st_nlink > 1 || fchown(copy, status.st_uid, status.st_gid) != 0)
    return false;
  const auto wanted = attributesOf(original);
  // Such as an ACL that new files in this folder inherit.
  for (const auto& [name, value] : attributesOf(copy)) {
    if (!wanted.contains(name)) fremovexattr(copy, name.c_str());
  }
  for (const auto& [name, value] : wanted) fsetxattr(copy, name.c_str(), value.data(), value.size(), 0);
  return attributesOf(copy) == wanted && fchmod(copy, status.st_mode & ALLPERMS) == 0;
}

/// The new text, whole and beside the file. It takes the file's place in one step where it can stand in for it. Else
/// the file is overwritten, and the copy holds the text should that be cut short.
class Staged {
 public:
  explicit Staged(const Replacement& replacement) : path_(replacement.path), target_(withoutLinks(path_.str())) {}

  void prepare(std::string_view before, std::string_view after) {
    if (const std::string obstacle = obstacleToReplacing(path_); !obstacle.empty())
      throw InputError(path_.str() + " " + obstacle);
    const Text current = Disk().read(path_).text;
    if (!current || current->bytes() != before) throw InputError(path_.str() + " changed while it was checked");
    before_ = current->saved();
    after_ = current->savedFormOf(after);
    const boost::scope::unique_fd original = openTarget();
    if (!original || !copy_.emplace(target_, S_IRUSR | S_IWUSR).write(after_) || !copy_->sync())
      throw InputError(failure());
    standsIn_ = makeAlike(copy_->descriptor(), original.get());
  }

  bool standsIn() const { return standsIn_; }

  void commit() {
    if (standsIn_) {
      if (!copy_.value().commit()) throw InputError(failure());
    } else if (!overwrite(openTarget().get(), before_, after_)) {
      const std::string message = failure();
      throw InputError(message + restore());
    }
  }

  /// Returns what the user must know if that fails too.
  std::string restore() {
    if (overwrite(openTarget().get(), before_, before_)) return "";
    const std::string kept = copy_.value().keep();
    return "; " + path_.str() + " could not be restored" + (kept.empty() ? "" : ", and its fixed text is in " + kept);
  }

 private:
  boost::scope::unique_fd openTarget() const {
    return boost::scope::unique_fd(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
  }

  std::string failure() const { return path_.str() + " can't be written: " + std::strerror(errno); }

  Name path_;
  fs::path target_;
  std::string before_;
  std::string after_;
  std::optional<Draft> copy_;
  bool standsIn_ = false;
};

}  // namespace

std::string obstacleToReplacing(Name path) {
  const fs::path target = withoutLinks(path.str());
  struct stat status{};
  if (stat(target.c_str(), &status) != 0) return std::string("can't be written: ") + std::strerror(errno);
  // The mode counts for root too.
  if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 || access(target.c_str(), W_OK) != 0) return "is read-only";
  return access(target.parent_path().c_str(), W_OK) == 0 ? "" : "lies in a read-only folder";
}

void replaceFiles(std::span<const Replacement> replacements) {
  // Past `ulimit -f`, a write must fail rather than end the process.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  std::list<Staged> staged;
  for (const Replacement& each : replacements) staged.emplace_back(each).prepare(each.before, each.after);
  // What may still run out of space goes first.
  staged.sort([](const Staged& left, const Staged& right) { return !left.standsIn() && right.standsIn(); });
  for (auto next = staged.begin(); next != staged.end(); ++next) {
    try {
      next->commit();
    } catch (const InputError& error) {
      std::string message = error.what();
      for (auto done = staged.begin(); done != next; ++done) message += done->restore();
      throw InputError(message);
    }
  }
}

void replaceFile(Name path, const SourceText& before, std::string_view after) {
  const Replacement replacement{path, before.bytes(), after};
  replaceFiles({&replacement, 1});
}

}  // namespace mpils
