// JSON that is safe to read from anyone and to write about any file.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace mpils::protocol {

using Json = nlohmann::json;

constexpr int maxJsonDepth = 200;

/// Empty if it isn't JSON or nests more deeply than any real message.
std::optional<Json> parseJson(std::string_view text);
/// Strings may hold Latin-1, as old sources do. A negative indent gives one line.
std::string serialise(Json value, int indent = -1);

}  // namespace mpils::protocol
