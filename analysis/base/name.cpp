#include "analysis/base/name.h"

#include <mutex>
#include <unordered_set>

namespace mpils {
namespace {

struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

}  // namespace

Name::Name(std::string_view text) {
  if (text.empty()) return;
  static std::mutex mutex;
  // Never destroyed: other threads may hold names while the process exits.
  static auto& pool = *new std::unordered_set<std::string, TextHash, std::equal_to<>>;
  const std::scoped_lock lock(mutex);
  auto found = pool.find(text);
  text_ = &*(found != pool.end() ? found : pool.emplace(text).first);
}

const std::string& Name::str() const {
  static const std::string none;
  return text_ ? *text_ : none;
}

}  // namespace mpils
