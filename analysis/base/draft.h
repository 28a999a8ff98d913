// A file that is written beside its target and then takes its place in one step, so nobody ever sees half of it.
#pragma once

#include <sys/types.h>
#include <boost/scope/unique_fd.hpp>
#include <filesystem>
#include <string_view>
#include <utility>

namespace mpils {

/// Where a method returns false, errno says why.
class Draft {
 public:
  /// The umask applies to `mode`.
  Draft(std::filesystem::path target, mode_t mode);
  Draft(const Draft&) = delete;
  ~Draft();

  /// -1 if it could not be created.
  int descriptor() const { return file_.get(); }
  bool write(std::string_view bytes) const;
  /// Returns once the bytes would outlast a power cut.
  bool sync() const;
  bool commit();
  /// Leaves it where it is, and says where that is. Empty once it is committed.
  std::string keep() { return std::exchange(path_, {}); }

 private:
  std::filesystem::path target_;
  std::string path_;
  boost::scope::unique_fd file_;
};

bool writeAt(int file, size_t offset, std::string_view bytes);

}  // namespace mpils
