// Cuts a byte stream into the messages of the base protocol, and finds its feet again after a broken one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mpils::protocol {

constexpr size_t maxMessageSize = size_t{128} << 20;

std::string framed(std::string_view body);

class FrameReader {
 public:
  void feed(std::string_view bytes);
  /// The next whole body. One above maxMessageSize is skipped, and comes out empty.
  std::optional<std::string> next();

 private:
  bool readHeaders();

  std::string buffer_;
  size_t consumed_ = 0;
  std::optional<size_t> length_;
  bool inBody_ = false;
  size_t toSkip_ = 0;
};

}  // namespace mpils::protocol
