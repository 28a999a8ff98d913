#include "protocol/json.h"

#include "protocol/encoding.h"

namespace mpils::protocol {
namespace {

/// The parser copes with any depth, but copying or printing the result recurses.
bool nestsTooDeeply(std::string_view text) {
  int depth = 0;
  bool inString = false;
  for (size_t at = 0; at < text.size() && depth <= maxJsonDepth; ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') inString = !inString;
    if (!inString && (letter == '[' || letter == '{')) ++depth;
    if (!inString && (letter == ']' || letter == '}')) --depth;
  }
  return depth > maxJsonDepth;
}

void makeUtf8(Json& value) {
  if (auto* text = value.get_ptr<std::string*>()) *text = toUtf8(*text);
  if (!value.is_structured()) return;
  for (Json& element : value) makeUtf8(element);
}

}  // namespace

std::optional<Json> parseJson(std::string_view text) {
  if (nestsTooDeeply(text)) return std::nullopt;
  Json value = Json::parse(text, nullptr, false);
  if (value.is_discarded()) return std::nullopt;
  return std::make_optional(std::move(value));
}

std::string serialise(Json value, int indent) {
  makeUtf8(value);
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace mpils::protocol
