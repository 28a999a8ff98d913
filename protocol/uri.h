// file: URIs. Editors escape them differently, so they are compared as paths, never as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mpils::protocol {

/// Empty for another scheme or host, or a broken escape.
std::optional<std::string> pathOf(std::string_view uri);
/// `path` is absolute. Eglot drops what is said about a URI that escapes non-ASCII characters, hence the choice.
std::string uriOf(std::string_view path, bool escapesNonAscii = true);
std::string percentEncoded(std::string_view path, bool escapesNonAscii = true);

}  // namespace mpils::protocol
