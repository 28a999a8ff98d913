#include "analysis/frontend/fortran/fold.h"

#include <algorithm>
#include <cmath>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/types.h"
#include "analysis/ir/fold.h"
#include "analysis/mpi/constant.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::TypeKind;

namespace {

bool isWhole(ir::Type type) { return type->kind == TypeKind::Signed || type->kind == TypeKind::Bool; }

Expr literalFor(const Expr& original, Expr literal) {
  literal.span = original.span;
  literal.fromMacro = original.fromMacro;
  literal.type = original.type;
  return literal;
}

Expr realValue(double value) { return {.kind = ExprKind::Real, .real = value}; }

}  // namespace

bool isLiteral(const Expr& expr) {
  using enum ExprKind;
  return expr.kind == Integer || expr.kind == Real || expr.kind == String || expr.kind == MpiConstant;
}

std::optional<int64_t> integerValue(const Expr& expr) {
  if (expr.kind == ExprKind::Integer) return expr.integer;
  if (!isWhole(expr.type)) return {};
  if (expr.kind == ExprKind::MpiConstant) {
    const mpi::Constant& constant = mpi::constant(expr.integer);
    return constant.meaning == mpi::Meaning::Number ? std::optional(constant.value) : std::nullopt;
  }
  if (expr.kind != ExprKind::Cast && expr.kind != ExprKind::Unary && expr.kind != ExprKind::Binary) return {};
  const Expr& first = expr.operands[0];
  if (expr.kind == ExprKind::Cast && first.kind == ExprKind::Real && std::abs(first.real) < 1e18) {
    return static_cast<int64_t>(first.real);
  }
  const auto left = integerValue(first);
  if (!left || expr.kind == ExprKind::Cast) return left;
  const auto right = expr.kind == ExprKind::Binary ? integerValue(expr.operands[1]) : 0;
  return right ? ir::fold(expr.op, *left, *right) : std::nullopt;
}

std::optional<int64_t> flatIndex(ir::Type array, std::span<const Expr> subscripts) {
  if (subscripts.empty() || array->bounds.size() != subscripts.size()) return {};
  int64_t index = 0;
  for (size_t i = subscripts.size(); i-- > 0;) {
    const auto value = integerValue(subscripts[i]);
    const ir::Bound& bound = array->bounds[i];
    if (!value || *value < bound.lower || *value >= bound.lower + bound.extent) return {};
    index = index * bound.extent + *value - bound.lower;
  }
  return index;
}

bool isAddressConstant(const Expr& expr) {
  if (expr.kind != ExprKind::MpiConstant) return false;
  using enum mpi::Meaning;
  const mpi::Meaning meaning = mpi::constant(expr.integer).meaning;
  return meaning == InPlace || meaning == Bottom || meaning == StatusIgnore || meaning == StatusesIgnore ||
         meaning == OtherAddress;
}

Expr folded(Expr expr) {
  const auto isPlain = [](const Expr& operand) { return isLiteral(operand) && operand.kind != ExprKind::MpiConstant; };
  if (expr.operands.empty() || !std::ranges::all_of(expr.operands, isPlain)) return expr;
  if (const auto value = integerValue(expr)) return literalFor(expr, integer(*value));
  const Expr& first = expr.operands.front();
  const Expr& last = expr.operands.back();
  if (expr.op == Op::Concatenate && first.kind == ExprKind::String && last.kind == ExprKind::String &&
      first.name.str().size() + last.name.str().size() <= maxListLength) {
    return literalFor(expr, {.kind = ExprKind::String, .name = Name(first.name.str() + last.name.str())});
  }
  if (expr.type->kind != TypeKind::Real || first.kind == ExprKind::String) return expr;
  const double value = first.kind == ExprKind::Real ? first.real : static_cast<double>(first.integer);
  if (expr.kind == ExprKind::Cast) return literalFor(expr, realValue(value));
  return expr.op == Op::Negate ? literalFor(expr, realValue(-value)) : expr;
}

Expr converted(Expr value, ir::Type type) {
  if (type->kind == TypeKind::Array) {
    if (value.kind != ExprKind::List || value.type->kind != TypeKind::Array) {
      if (value.type->rank > 0 || !isLiteral(value)) return value;
      const bool isZero = value.kind != ExprKind::String && value.kind != ExprKind::MpiConstant && value.integer == 0 &&
                          value.real == 0;
      const int64_t count = isZero ? 0 : elementCount(type).value_or(INT64_MAX);
      if (count > maxListLength) return converted(std::move(value), type->element);
      value = {.kind = ExprKind::List, .span = value.span, .operands = std::vector(count, value)};
    }
    for (Expr& element : value.operands) element = converted(std::move(element), type->element);
    value.type = type;
    return value;
  }
  const auto isNumber = [](ir::Type one) { return one->kind != TypeKind::Character && kindOf(one); };
  if (value.type == type || !isNumber(type) || !isNumber(value.type) || value.kind == ExprKind::MpiConstant)
    return value;
  Expr cast = node(ExprKind::Cast, std::move(value));
  cast.type = type;
  cast.isImplicit = true;
  return folded(std::move(cast));
}

}  // namespace mpils::fortran
