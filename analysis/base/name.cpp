#include "analysis/base/name.h"

#include <xxhash.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>

namespace mpils {

constinit const std::string Name::none;

Name::Name(std::string_view text) {
  if (text.empty()) return;
  static std::mutex mutex;
  // Never destroyed: other threads may hold names while the process exits.
  static auto& pool = *new boost::unordered_flat_map<std::string_view, const Entry*>;
  const std::scoped_lock lock(mutex);
  if (const auto found = pool.find(text); found != pool.end()) {
    entry_ = found->second;
    return;
  }
  entry_ = new Entry{std::string(text), XXH3_64bits(text.data(), text.size())};
  pool.emplace(entry_->text, entry_);
}

}  // namespace mpils
