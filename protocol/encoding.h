// Text is kept as bytes, while each editor counts columns in units of its own choice.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mpils::protocol {

enum class Encoding : uint8_t { Utf8, Utf16, Utf32 };

/// Everywhere here, a byte that isn't valid UTF-8 is one Latin-1 character.
std::string toUtf8(std::string_view bytes);

size_t countUnits(std::string_view bytes, Encoding encoding);
/// The bytes of the longest run of whole characters that takes at most `units`.
size_t countBytes(std::string_view bytes, size_t units, Encoding encoding);

/// As UTF-8 and without control characters, which a terminal would obey.
std::string printable(std::string_view text);

}  // namespace mpils::protocol
