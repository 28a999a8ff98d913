// Which library functions count as arithmetic. The LLVM plug-in and the reader of GCC's dumps must agree on them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace mpils::scaling {

enum class MathFunction : uint8_t { None, Root, Transcendental };

/// `name` is as in the C library, for any precision: "sqrt", "expf", "cpowl".
inline MathFunction mathFunctionOf(std::string_view name) {
  constexpr std::string_view transcendental[] = {
      "exp",  "exp2", "exp10", "expm1", "log",  "log2", "log10", "log1p", "pow",  "sin",  "cos",  "sincos", "tan",
      "asin", "acos", "atan",  "atan2", "sinh", "cosh", "tanh",  "erf",   "erfc", "cbrt", "cexp", "cpow",   "hypot"};
  const auto isNamed = [&](std::string_view base) {
    return name.starts_with(base) &&
           (name == base || name.substr(base.size()) == "f" || name.substr(base.size()) == "l");
  };
  if (isNamed("sqrt")) return MathFunction::Root;
  return std::ranges::any_of(transcendental, isNamed) ? MathFunction::Transcendental : MathFunction::None;
}

}  // namespace mpils::scaling
