// Arithmetic on integers that are known.
#pragma once

#include <optional>

#include "analysis/ir/code.h"

namespace mpils::ir {

struct Folded {
  int64_t value = 0;  ///< Wrapped around if it overflows.
  bool overflows = false;
};

/// Empty where it is undefined, as in a division by zero. A unary operator ignores `right`.
std::optional<Folded> foldWrapping(Op op, int64_t left, int64_t right);
/// Also empty if it overflows.
std::optional<int64_t> fold(Op op, int64_t left, int64_t right = 0);
/// Of a number as it is written, with its sign.
std::optional<int64_t> literalOf(const Expr& expr);

constexpr bool isOrdering(Op op) { return op >= Op::Less && op <= Op::GreaterEqual; }

/// The comparison with its operands swapped.
constexpr Op mirrored(Op op) {
  switch (op) {
    case Op::Less: return Op::Greater;
    case Op::LessEqual: return Op::GreaterEqual;
    case Op::Greater: return Op::Less;
    case Op::GreaterEqual: return Op::LessEqual;
    default: return op;
  }
}

/// Empty unless `op` is a comparison.
template <class T>
std::optional<bool> compare(Op op, const T& left, const T& right) {
  switch (op) {
    case Op::Equal: return left == right;
    case Op::NotEqual: return left != right;
    case Op::Less: return left < right;
    case Op::LessEqual: return left <= right;
    case Op::Greater: return left > right;
    case Op::GreaterEqual: return left >= right;
    default: return std::nullopt;
  }
}

}  // namespace mpils::ir
