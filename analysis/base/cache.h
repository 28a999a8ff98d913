// Results that outlive the process. Several processes may share a folder: an entry appears whole or not at all, and one
// that is damaged, or was written by another build of mpils, counts as absent.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/base/codec.h"

namespace mpils {

struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  friend bool operator==(const Digest&, const Digest&) = default;
};

Digest digestOf(std::string_view bytes);
/// Changes when a file is replaced.
std::string stampOf(const std::string& path);
/// $MPILS_CACHE, else under $XDG_CACHE_HOME or ~/.cache. Empty if there is no home.
std::string defaultCacheFolder();

/// Thread-safe. It never fails: what can't be read or written is computed again.
class Cache {
 public:
  /// With an empty name it keeps nothing.
  explicit Cache(std::string folder);

  bool isOn() const { return !folder_.empty(); }

  /// `key` is any text that tells the entry from all others.
  template <class T>
  std::optional<T> read(std::string_view key) const {
    const std::optional<std::string> bytes = readBytes(key);
    try {
      return bytes ? std::optional(decode<T>(*bytes)) : std::nullopt;
    } catch (const DecodeError&) {
      return std::nullopt;
    }
  }

  template <class T>
  void write(std::string_view key, const T& value) const {
    if (isOn()) writeBytes(key, encode(value));
  }

 private:
  std::string pathOf(std::string_view key) const;
  std::optional<std::string> readBytes(std::string_view key) const;
  void writeBytes(std::string_view key, std::string bytes) const;
  void prepareFolder() const;

  std::string folder_;
  std::string build_;
  mutable std::once_flag isPrepared_;
};

}  // namespace mpils
