#include "protocol/uri.h"

#include <cctype>
#include <charconv>

namespace mpils::protocol {

std::optional<std::string> pathOf(std::string_view uri) {
  if (!uri.starts_with("file:")) return std::nullopt;
  uri.remove_prefix(std::string_view("file:").size());
  for (const std::string_view authority : {"//localhost/", "///"}) {
    if (uri.starts_with(authority)) uri.remove_prefix(authority.size() - 1);
  }
  if (!uri.starts_with('/') || uri.starts_with("//")) return std::nullopt;

  std::string path;
  for (size_t at = 0; at < uri.size(); ++at) {
    auto byte = static_cast<unsigned char>(uri[at]);
    if (byte == '%') {
      const std::string_view digits = uri.substr(at + 1, 2);
      if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2)
        return std::nullopt;
      at += 2;
    }
    if (byte == 0) return std::nullopt;
    path += static_cast<char>(byte);
  }
  return path;
}

std::string uriOf(std::string_view path, bool escapesNonAscii) {
  return "file://" + percentEncoded(path, escapesNonAscii);
}

std::string percentEncoded(std::string_view path, bool escapesNonAscii) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  constexpr std::string_view plain = "-._~/";
  std::string result;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80 ? !escapesNonAscii : std::isalnum(byte) != 0 || plain.find(letter) != std::string_view::npos) {
      result += letter;
    } else {
      result += {'%', digits[byte >> 4], digits[byte & 15]};
    }
  }
  return result;
}

}  // namespace mpils::protocol
