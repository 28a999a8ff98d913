#include "protocol/positions.h"

#include <algorithm>

#include "protocol/json.h"

namespace mpils::protocol {

void to_json(Json& json, const Position& position) {
  json = {{"line", position.line}, {"character", position.character}};
}

void to_json(Json& json, const Range& range) { json = {{"start", range.start}, {"end", range.end}}; }

void from_json(const Json& json, Position& position) {
  const auto count = [&](const char* key) {
    const Json& value = json.at(key);
    if (!value.is_number_integer() || value < 0)
      throw std::invalid_argument(std::string(key) + " must be a whole number from 0 up");
    return value.get<size_t>();
  };
  position = {count("line"), count("character")};
}

void from_json(const Json& json, Range& range) {
  range = {json.at("start").get<Position>(), json.at("end").get<Position>()};
  if (range.end < range.start) throw std::invalid_argument("the range ends before it starts");
}

Lines::Lines(std::string_view text, Encoding encoding) : text_(text), encoding_(encoding) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at + 1).starts_with('\n'))) starts_.push_back(at + 1);
  }
}

size_t Lines::offsetOf(Position position) const {
  if (position.line >= starts_.size()) return text_.size();
  const std::string_view rest = text_.substr(starts_[position.line]);
  return starts_[position.line] + countBytes(rest.substr(0, rest.find_first_of("\r\n")), position.character, encoding_);
}

Position Lines::positionOf(size_t offset) const {
  const size_t line = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
  return {line, countUnits(text_.substr(starts_[line], offset - starts_[line]), encoding_)};
}

}  // namespace mpils::protocol
