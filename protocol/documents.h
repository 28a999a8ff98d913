// How a client and a server keep a text in step.
#pragma once

#include <array>
#include "protocol/json.h"
#include "protocol/positions.h"

namespace mpils::protocol {

/// In the order of Encoding.
constexpr std::array<std::string_view, 3> encodingNames{"utf-8", "utf-16", "utf-32"};

/// Null where the client said nothing.
const Json& at(const Json& root, const char* pointer);
/// The first that the parameters of `initialize` offer.
Encoding chosenEncoding(const Json& params);
/// The text after the `contentChanges` of a didChange. Throws if they are malformed.
std::string changed(std::string text, const Json& changes, Encoding encoding);

}  // namespace mpils::protocol
