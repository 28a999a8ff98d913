#include "analysis/ir/fold.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::ir {
namespace {

Folded power(int64_t base, int64_t exponent) {
  if (exponent < 0) return {base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0};
  Folded result{1};
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) result.overflows |= __builtin_mul_overflow(result.value, base, &result.value);
    if (exponent > 1) result.overflows |= __builtin_mul_overflow(base, base, &base);
  }
  return result;
}

/// Fortran's ISHFT goes right for a negative distance.
Folded shiftLeft(int64_t number, int64_t distance) {
  const auto bits = static_cast<uint64_t>(number);
  const auto value = static_cast<int64_t>(distance < 0 ? bits >> -distance : bits << distance);
  return {value, number < 0 || (distance > 0 && value >> distance != number)};
}

}  // namespace

std::optional<Folded> foldWrapping(Op op, int64_t left, int64_t right) {
  const bool divides = op == Op::Divide || op == Op::Remainder || op == Op::Modulo;
  if (divides && (right == 0 || (right == -1 && left == INT64_MIN))) return std::nullopt;
  if ((op == Op::ShiftLeft || op == Op::ShiftRight) && (right > 63 || right < (op == Op::ShiftLeft ? -63 : 0)))
    return std::nullopt;
  Folded result;
  switch (op) {
    case Op::Add: result.overflows = __builtin_add_overflow(left, right, &result.value); return result;
    case Op::Subtract: result.overflows = __builtin_sub_overflow(left, right, &result.value); return result;
    case Op::Multiply: result.overflows = __builtin_mul_overflow(left, right, &result.value); return result;
    case Op::Negate: return foldWrapping(Op::Subtract, 0, left);
    case Op::Not: return Folded{left == 0};
    case Op::BitNot: return Folded{~left};
    case Op::Divide: return Folded{left / right};
    case Op::Remainder: return Folded{left % right};
    case Op::Modulo: return Folded{left % right + (left % right != 0 && (left < 0) != (right < 0) ? right : 0)};
    case Op::Power: return power(left, right);
    case Op::Min: return Folded{std::min(left, right)};
    case Op::Max: return Folded{std::max(left, right)};
    case Op::ShiftLeft: return shiftLeft(left, right);
    // What comes in at the top of a negative number depends on the language and the width.
    case Op::ShiftRight: return Folded{left >> right, left < 0};
    case Op::BitAnd: return Folded{left & right};
    case Op::BitOr: return Folded{left | right};
    case Op::BitXor: return Folded{left ^ right};
    case Op::And: return Folded{left != 0 && right != 0};
    case Op::Or: return Folded{left != 0 || right != 0};
    default: break;
  }
  const std::optional<bool> outcome = compare(op, left, right);
  return outcome ? std::optional(Folded{*outcome}) : std::nullopt;
}

std::optional<int64_t> fold(Op op, int64_t left, int64_t right) {
  const std::optional<Folded> result = foldWrapping(op, left, right);
  return result && !result->overflows ? std::optional(result->value) : std::nullopt;
}

std::optional<int64_t> literalOf(const Expr& expr) {
  const Expr& bare = withoutCasts(expr);
  if (bare.kind == ExprKind::Integer) return bare.integer;
  const auto operand =
      bare.kind == ExprKind::Unary && bare.op == Op::Negate ? literalOf(bare.operands[0]) : std::nullopt;
  return operand ? fold(Op::Negate, *operand) : std::nullopt;
}

}  // namespace mpils::ir
