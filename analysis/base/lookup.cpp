#include "analysis/base/lookup.h"

#include <sys/stat.h>

#include <boost/container_hash/hash.hpp>
#include <tuple>

namespace mpils {

Stamp stampAt(Name path) {
  struct stat status{};
  if (stat(path.str().c_str(), &status) != 0) return Stamp::Absent;
  if (S_ISDIR(status.st_mode)) return Stamp::Folder;
  return static_cast<Stamp>(
      boost::hash_value(std::tuple(status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec)));
}

}  // namespace mpils
