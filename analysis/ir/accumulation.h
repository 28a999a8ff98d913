// Assignments that fold a value into what a place already holds.
#pragma once

#include <optional>

#include "analysis/ir/code.h"

namespace mpils::ir {

struct Accumulation {
  Op op = Op::None;               ///< Add also stands for a subtraction.
  const Expr* earlier = nullptr;  ///< Where the value mentions the place. Null for `+=` and its like.
  bool isExact = true;            ///< No conversion loses anything on the way, so the terms may be regrouped.
};

/// Of `s += x`, `s = a + s - b` or `s = max(s, x)`.
std::optional<Accumulation> accumulationOf(const Expr& assignment);

/// Max if `test` holds where `taken` is the larger of the two, Min if the smaller. `earlier` is its mention of `kept`.
std::optional<Accumulation> extremeChosenBy(const Expr& test, const Expr& taken, const Expr& kept);

/// Without the conversions that lose nothing of a value of type `kept`.
const Expr& withoutWidening(const Expr& expr, Type kept);

}  // namespace mpils::ir
