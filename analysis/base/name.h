// Identifiers and paths recur thousands of times in the IR. Interning makes each a pointer to copy and compare.
#pragma once

#include <compare>
#include <functional>
#include <string>
#include <string_view>

namespace mpils {

class Name {
 public:
  Name() = default;
  explicit Name(std::string_view text);

  const std::string& str() const;
  bool empty() const { return text_ == nullptr; }

  friend bool operator==(Name, Name) = default;
  friend bool operator==(Name name, std::string_view text) { return name.str() == text; }
  /// Orders by text, so that results don't depend on addresses.
  friend std::strong_ordering operator<=>(Name left, Name right) { return left.str() <=> right.str(); }

 private:
  friend struct std::hash<Name>;
  const std::string* text_ = nullptr;
};

}  // namespace mpils

template <>
struct std::hash<mpils::Name> {
  size_t operator()(mpils::Name name) const noexcept { return std::hash<const void*>()(name.text_); }
};
