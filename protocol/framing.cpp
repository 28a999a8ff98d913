#include "protocol/framing.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

namespace mpils::protocol {
namespace {

constexpr size_t maxHeaderLine = 4096;

/// The name may come in mid-line, after the tail of a body whose length was wrong.
std::optional<size_t> contentLengthOf(std::string_view line) {
  constexpr std::string_view name = "content-length:";
  const auto found = std::ranges::search(line, name, {}, [](unsigned char letter) { return std::tolower(letter); });
  if (found.empty()) return std::nullopt;
  line.remove_prefix(found.end() - line.begin());
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  size_t length = 0;
  if (std::from_chars(line.data(), line.data() + line.size(), length).ec != std::errc()) return std::nullopt;
  return length;
}

}  // namespace

std::string framed(std::string_view body) {
  return ("Content-Length: " + std::to_string(body.size()) + "\r\n\r\n").append(body);
}

void FrameReader::feed(std::string_view bytes) {
  const size_t skipped = std::min(toSkip_, bytes.size());
  toSkip_ -= skipped;
  buffer_.erase(0, std::exchange(consumed_, 0));
  buffer_.append(bytes.substr(skipped));
}

bool FrameReader::readHeaders() {
  while (!inBody_) {
    const size_t end = buffer_.find('\n', consumed_);
    if (end == std::string::npos) {
      if (buffer_.size() - consumed_ > maxHeaderLine) consumed_ = buffer_.size() - maxHeaderLine;
      return false;
    }
    const std::string_view line = std::string_view(buffer_).substr(consumed_, end - consumed_);
    consumed_ = end + 1;
    if (const auto length = contentLengthOf(line)) length_ = length;
    inBody_ = length_ && (line.empty() || line == "\r");
  }
  return true;
}

std::optional<std::string> FrameReader::next() {
  if (!readHeaders()) return std::nullopt;
  const size_t present = std::min(*length_, buffer_.size() - consumed_);
  const bool isTooLarge = *length_ > maxMessageSize;
  if (present < *length_ && !isTooLarge) return std::nullopt;
  std::string body = isTooLarge ? "" : buffer_.substr(consumed_, present);
  consumed_ += present;
  toSkip_ = *length_ - present;
  length_.reset();
  inBody_ = false;
  return body;
}

}  // namespace mpils::protocol
