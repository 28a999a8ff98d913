#include "analysis/base/codec.h"

namespace mpils {
namespace {

using enum detail::Reference;

/// Statements, their expressions and those expressions' types may each nest to the limit of the IR.
constexpr int maxDepth = 1024;

}  // namespace

void Encoder::putInteger(int64_t value) {
  uint64_t rest = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; rest >= 0x80; rest >>= 7) bytes_.push_back(static_cast<char>(rest | 0x80));
  bytes_.push_back(static_cast<char>(rest));
}

void Encoder::put(const std::string& text) {
  put(text.size());
  bytes_ += text;
}

void Encoder::put(Name name) {
  if (name.empty()) return put(Empty);
  const auto [entry, isNew] = names_.try_emplace(name, names_.size());
  if (!isNew) return put(entry->second + FirstIndex);
  put(Fresh);
  put(name.str());
}

Decoder::Level::Level(Decoder& decoder) : decoder_(decoder) {
  if (++decoder_.depth_ > maxDepth) throw DecodeError("the message nests too deeply");
}

std::string_view Decoder::getBytes(size_t size) {
  if (size > rest_.size()) throw DecodeError("the message ends early");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

int64_t Decoder::getInteger() {
  uint64_t bits = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(getBytes(1).front());
    bits |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
  }
  throw DecodeError("a number in the message is too long");
}

size_t Decoder::getSize() {
  const auto size = next<size_t>();
  if (size > rest_.size()) throw DecodeError("a length exceeds the message");
  return size;
}

void Decoder::expectEnd() const {
  if (!rest_.empty()) throw DecodeError("bytes are left after the message");
}

void Decoder::get(std::string& text) { text = getBytes(getSize()); }

void Decoder::get(Name& name) {
  const auto reference = next<size_t>();
  if (reference == Empty) {
    name = {};
  } else if (reference == Fresh) {
    name = names_.emplace_back(getBytes(getSize()));
  } else if (reference - FirstIndex < names_.size()) {
    name = names_[reference - FirstIndex];
  } else {
    throw DecodeError("the message refers to a name that it hasn't defined");
  }
}

}  // namespace mpils
