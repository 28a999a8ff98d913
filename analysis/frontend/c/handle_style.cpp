#include "analysis/frontend/c/handle_style.h"

#include <algorithm>
#include <initializer_list>

namespace mpils::frontend {
namespace {

bool saysAny(std::string_view message, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return message.find(part) != message.npos; });
}

/// Functions that differ only in a handle's type would share a link name, so their error has to stay.
bool mayOverloadOnHandles(const ParseError& error) {
  return saysAny(error.message, {"redefinition of", "cannot be redeclared", "cannot be overloaded"});
}

bool isWorthAnotherStyle(const Lowered& lowered) {
  return lowered.seesMpi && std::ranges::any_of(lowered.errors, &ParseError::hintsAtPointerHandles) &&
         std::ranges::none_of(lowered.errors, mayOverloadOnHandles);
}

}  // namespace

bool hintsAtPointerHandles(std::string_view message) {
  // In a template's instance a handle has lost its name.
  if (saysAny(message, {"from 'std::nullptr_t'", "type 'std::nullptr_t'"})) return true;
  return saysAny(message, {"(aka 'int", "(aka 'const int"}) && saysAny(message, {"from pointer", "*'", "nullptr_t"});
}

Lowered lowerInFittingStyle(const std::function<Lowered(HandleStyle)>& lower) {
  Lowered best = lower(HandleStyle::Integers);
  if (!isWorthAnotherStyle(best)) return best;
  for (const HandleStyle style : {HandleStyle::Pointers, HandleStyle::FilePointers}) {
    Lowered other = lower(style);
    const auto isKnown = [&](const ParseError& error) {
      return std::ranges::count(best.errors, error.location, &ParseError::location) > 0;
    };
    // Only code that needs integers too is worth the mixed style.
    const bool needsIntegers = !std::ranges::all_of(other.errors, isKnown);
    if (other.errors.size() < best.errors.size()) best = std::move(other);
    if (!needsIntegers) break;
  }
  return best;
}

}  // namespace mpils::frontend
