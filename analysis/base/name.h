// Identifiers and paths recur thousands of times in the IR. Interning makes each a pointer to copy and compare.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace mpils {

class Name {
 public:
  Name() = default;
  explicit Name(std::string_view text);

  const std::string& str() const { return entry_ ? entry_->text : none; }
  bool empty() const { return entry_ == nullptr; }
  /// Of the text, so it is the same in every process.
  uint64_t stableHash() const { return entry_ ? entry_->hash : 0; }

  friend bool operator==(Name, Name) = default;
  friend bool operator==(Name name, std::string_view text) { return name.str() == text; }
  /// Orders by text, so that results don't depend on addresses.
  friend std::strong_ordering operator<=>(Name left, Name right) { return left.str() <=> right.str(); }

 private:
  friend struct std::hash<Name>;
  struct Entry {
    std::string text;
    uint64_t hash = 0;
  };

  static const std::string none;
  const Entry* entry_ = nullptr;
};

}  // namespace mpils

template <>
struct std::hash<mpils::Name> {
  size_t operator()(mpils::Name name) const noexcept { return std::hash<const void*>()(name.entry_); }
};

namespace mpils {
inline size_t hash_value(Name name) { return std::hash<Name>()(name); }
}  // namespace mpils
