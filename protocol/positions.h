// LSP's positions, and the byte offsets that they stand for in one text.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

#include "protocol/encoding.h"

namespace mpils::protocol {

/// Counted from 0; `character` in the units of the agreed Encoding.
struct Position {
  size_t line = 0;
  size_t character = 0;

  friend auto operator<=>(const Position&, const Position&) = default;
};

struct Range {
  Position start;
  Position end;
};

void to_json(nlohmann::json& json, const Position& position);
void to_json(nlohmann::json& json, const Range& range);
/// Throw for anything but whole numbers from 0 up.
void from_json(const nlohmann::json& json, Position& position);
void from_json(const nlohmann::json& json, Range& range);

/// The text must outlive it. Lines end in LF, CR LF or CR.
class Lines {
 public:
  Lines(std::string_view text, Encoding encoding);

  /// A position past the end of its line, or of the text, means that end.
  size_t offsetOf(Position position) const;
  Position positionOf(size_t offset) const;
  Range rangeOf(size_t begin, size_t end) const { return {positionOf(begin), positionOf(end)}; }

 private:
  std::string_view text_;
  Encoding encoding_;
  std::vector<size_t> starts_{0};
};

}  // namespace mpils::protocol
