#include "protocol/encoding.h"

#include <boost/nowide/utf/utf.hpp>

namespace mpils::protocol {
namespace {

namespace utf = boost::nowide::utf;

struct Character {
  utf::code_point code;
  size_t bytes;
};

Character firstOf(std::string_view text) {
  auto end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  if (code == utf::illegal || code == utf::incomplete) return {static_cast<unsigned char>(text.front()), 1};
  return {code, static_cast<size_t>(end - text.begin())};
}

size_t unitsOf(Character character, Encoding encoding) {
  if (encoding == Encoding::Utf8) return utf::utf_traits<char>::width(character.code);
  return encoding == Encoding::Utf16 ? utf::utf_traits<char16_t>::width(character.code) : 1;
}

}  // namespace

std::string toUtf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const Character character = firstOf(bytes);
    utf::utf_traits<char>::encode(character.code, std::back_inserter(text));
    bytes.remove_prefix(character.bytes);
  }
  return text;
}

size_t countUnits(std::string_view bytes, Encoding encoding) {
  size_t units = 0;
  while (!bytes.empty()) {
    const Character character = firstOf(bytes);
    units += unitsOf(character, encoding);
    bytes.remove_prefix(character.bytes);
  }
  return units;
}

size_t countBytes(std::string_view bytes, size_t units, Encoding encoding) {
  size_t offset = 0;
  while (offset < bytes.size()) {
    const Character character = firstOf(bytes.substr(offset));
    if (unitsOf(character, encoding) > units) break;
    units -= unitsOf(character, encoding);
    offset += character.bytes;
  }
  return offset;
}

std::string printable(std::string_view text) {
  std::string result = toUtf8(text);
  for (size_t at = 0; at < result.size(); ++at) {
    const auto byte = static_cast<unsigned char>(result[at]);
    const bool isUpperControl = byte == 0xC2 && static_cast<unsigned char>(result[at + 1]) < 0xA0;
    if (isUpperControl || byte == 0x7F || (byte < ' ' && byte != '\t')) result.replace(at, isUpperControl ? 2 : 1, " ");
  }
  return result;
}

}  // namespace mpils::protocol
