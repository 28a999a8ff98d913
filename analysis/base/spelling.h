// "Did you mean": a mistyped key or rule name gets the nearest real one.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace mpils {

/// "unknown rule 'mising-receive'; did you mean 'missing-receive'?", without the question if nothing is near.
std::string describeUnknown(std::string_view kind, std::string_view word, std::span<const std::string_view> known);

}  // namespace mpils
