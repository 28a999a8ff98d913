#include "analysis/ranks/machine/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/ir/fold.h"
#include "analysis/ranks/machine/memory.h"

namespace mpils::ranks {
namespace {

using ir::Op;

std::optional<double> realOperation(Op op, double left, double right) {
  switch (op) {
    case Op::Add: return left + right;
    case Op::Subtract: return left - right;
    case Op::Multiply: return left * right;
    case Op::Divide: return left / right;
    case Op::Remainder: return std::fmod(left, right);
    case Op::Modulo: return left - std::floor(left / right) * right;
    case Op::Power: return std::pow(left, right);
    case Op::Min: return std::min(left, right);
    case Op::Max: return std::max(left, right);
    default: return std::nullopt;
  }
}

Value negated(Value truth) {
  truth.bits ^= 1;
  return truth;
}

/// Spells a comparison one way, so that `a < b` and `a >= b` are known to be opposites.
Value unknownComparison(Op op, const Value& left, const Value& right) {
  const auto code = static_cast<uint64_t>(op);
  switch (op) {
    case Op::Equal: return negated(unknownComparison(Op::NotEqual, left, right));
    case Op::Greater: return unknownComparison(Op::Less, right, left);
    case Op::GreaterEqual: return negated(unknownComparison(Op::Less, left, right));
    case Op::LessEqual: return negated(unknownComparison(Op::Less, right, left));
    case Op::NotEqual:
      if (right.is(0) && left.isOpaque()) return left;
      return Value::opaque(identityOf(left) ^ identityOf(right), taintsOf(left) | taintsOf(right));
    default: return derive(left, right, code);
  }
}

std::optional<std::string> textOf(const Value& value) {
  if (value.isInteger()) return value.is(' ') ? std::string() : std::string(1, static_cast<char>(value.bits));
  if (value.kind != ValueKind::Text) return std::nullopt;
  std::string text = value.asName().str();
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::optional<bool> compareAddresses(Op op, const Value& left, const Value& right) {
  const bool isEquality = op == Op::Equal || op == Op::NotEqual;
  if (left.maybeNull || right.maybeNull || left.isUnknown() || right.isUnknown()) return std::nullopt;
  if (left.kind != right.kind) return isEquality ? std::optional(op == Op::NotEqual) : std::nullopt;
  if (left.isOneOfMany || right.isOneOfMany) return std::nullopt;
  if (left.object != right.object) {
    const bool areTracked = !left.object->isWild && !right.object->isWild;
    return isEquality && areTracked ? std::optional(op == Op::NotEqual) : std::nullopt;
  }
  return left.stride == 0 && right.stride == 0 ? ir::compare(op, left.bits, right.bits) : std::nullopt;
}

std::optional<bool> compareOthers(Op op, const Value& left, const Value& right) {
  if (left.kind == ValueKind::Text || right.kind == ValueKind::Text) {
    const auto first = textOf(left);
    const auto second = textOf(right);
    return first && second ? ir::compare(op, *first, *second) : std::nullopt;
  }
  if (left.isOpaque() && sameValue(left, right)) return ir::compare(op, 0, 0);
  return compareAddresses(op, left, right);
}

Value unknownOperation(Op op, const Value& left, const Value& right) {
  const Taints taints = taintsOf(left) | taintsOf(right);
  if (isComparison(op)) {
    const auto outcome = compareOthers(op, left, right);
    return outcome ? Value::integer(*outcome, taints) : unknownComparison(op, left, right);
  }
  if (op == Op::And || op == Op::Or) {
    const bool deciding = op == Op::Or;
    if (left.truth() == deciding) return Value::integer(deciding, left.taints);
    if (right.truth() == deciding) return Value::integer(deciding, right.taints);
    if (left.truth() && right.truth()) return Value::integer(!deciding, taints);
    if (left.truth() && right.isOpaque()) return right.with(taints);
    if (right.truth() && left.isOpaque()) return left.with(taints);
  }
  if (op == Op::Concatenate && left.kind == ValueKind::Text && right.kind == ValueKind::Text) {
    constexpr size_t longest = 256;
    const std::string joined = left.asName().str() + right.asName().str();
    if (joined.size() <= longest) return Value::named(ValueKind::Text, Name(joined)).with(taints);
  }
  if (left.isOpaque() && (op == Op::Add || op == Op::Subtract) && right.is(0)) return left.with(taints);
  if (left.isOpaque() && (op == Op::Multiply || op == Op::Divide) && right.is(1)) return left.with(taints);
  if (op == Op::Remainder && right.is(1)) return Value::integer(0, right.taints);
  return derive(left, right, static_cast<uint64_t>(op));
}

Value toInteger(const Value& value, ir::Type type) {
  if (value.kind == ValueKind::Real) {
    constexpr double largest = 9e18;
    if (!(std::abs(value.asReal()) < largest)) return derive(value, 0);
    return toInteger(Value::integer(static_cast<int64_t>(value.asReal()), value.taints), type);
  }
  Value result = value;
  if (value.isInteger()) result.bits = wrapped(value.bits, type);
  return result;
}

}  // namespace

int64_t wrapped(int64_t number, ir::Type type) {
  if (type->size <= 0 || type->size >= 8) return number;
  const auto unused = static_cast<unsigned>(64 - 8 * type->size);
  const uint64_t shifted = static_cast<uint64_t>(number) << unused;
  return type->kind == ir::TypeKind::Unsigned ? static_cast<int64_t>(shifted >> unused)
                                              : static_cast<int64_t>(shifted) >> unused;
}

Value binaryOperation(Op op, const Value& left, const Value& right) {
  const Taints taints = left.taints | right.taints;
  if (left.isInteger() && right.isInteger()) {
    if (const auto result = ir::foldWrapping(op, left.bits, right.bits)) return Value::integer(result->value, taints);
  } else if (left.isNumber() && right.isNumber()) {
    if (const auto outcome = ir::compare(op, left.asReal(), right.asReal())) return Value::integer(*outcome, taints);
    const auto result = realOperation(op, left.asReal(), right.asReal());
    if (result && std::isfinite(*result)) return Value::real(*result, taints);
  }
  return unknownOperation(op, left, right);
}

Value unaryOperation(Op op, const Value& operand) {
  switch (op) {
    case Op::Not: return binaryOperation(Op::Equal, operand, Value::integer(0));
    case Op::Negate: return binaryOperation(Op::Subtract, Value::integer(0), operand);
    case Op::BitNot: return binaryOperation(Op::BitXor, operand, Value::integer(-1));
    default: return operand;
  }
}

Value convert(const Value& value, ir::Type type) {
  switch (type->kind) {
    case ir::TypeKind::Bool: {
      const auto truth = value.truth();
      if (!truth) return value.maybeNull ? derive(value, 0) : value;
      return value.is(*truth) ? value : Value::integer(*truth, value.taints);
    }
    case ir::TypeKind::Character:
    case ir::TypeKind::Signed:
    case ir::TypeKind::Unsigned: return toInteger(value, type);
    case ir::TypeKind::Real:
      if (!value.isNumber()) return value;
      return Value::real(type->size == 4 ? static_cast<float>(value.asReal()) : value.asReal(), value.taints);
    case ir::TypeKind::Complex: return value.isNumber() ? derive(value, 0) : value;
    default: return value;
  }
}

std::optional<Value> mathFunction(std::string_view name, std::span<const Value> arguments) {
  using Function = double (*)(double);
  static const std::unordered_map<std::string_view, Function> functions = {
      {"sqrt", std::sqrt},   {"cbrt", std::cbrt},    {"exp", std::exp},    {"exp2", std::exp2},   {"log", std::log},
      {"log2", std::log2},   {"log10", std::log10},  {"sin", std::sin},    {"cos", std::cos},     {"tan", std::tan},
      {"atan", std::atan},   {"acos", std::acos},    {"asin", std::asin},  {"tanh", std::tanh},   {"abs", std::fabs},
      {"floor", std::floor}, {"ceiling", std::ceil}, {"nint", std::round}, {"anint", std::round}, {"aint", std::trunc},
      {"round", std::round}, {"trunc", std::trunc},  {"rint", std::rint}};
  if (arguments.empty() || !arguments[0].isNumber()) return std::nullopt;
  const Value& first = arguments[0];
  if (name == "abs" && first.isInteger()) return first.bits < 0 ? unaryOperation(Op::Negate, first) : first;
  if (const auto found = functions.find(name); found != functions.end()) {
    const double result = found->second(first.asReal());
    return std::isfinite(result) ? Value::real(result, first.taints) : derive(first, 0);
  }
  if (arguments.size() < 2 || !arguments[1].isNumber()) return std::nullopt;
  const Value& second = arguments[1];
  const auto bit = [&] { return binaryOperation(Op::ShiftLeft, Value::integer(1), second); };
  if (name == "pow") return binaryOperation(Op::Power, Value::real(first.asReal(), first.taints), second);
  if (name == "btest")
    return binaryOperation(Op::NotEqual, binaryOperation(Op::BitAnd, first, bit()), Value::integer(0));
  if (name == "ibset") return binaryOperation(Op::BitOr, first, bit());
  if (name == "ibclr") return binaryOperation(Op::BitAnd, first, unaryOperation(Op::BitNot, bit()));
  if (name == "sign") {
    return ((first.asReal() < 0) == (second.asReal() < 0) ? first : unaryOperation(Op::Negate, first))
        .with(second.taints);
  }
  return std::nullopt;
}

std::optional<int64_t> product(std::optional<int64_t> left, std::optional<int64_t> right) {
  int64_t result = 0;
  if (!left || !right || __builtin_mul_overflow(*left, *right, &result)) return std::nullopt;
  return result < endless / 8 && result > -endless / 8 ? std::optional(result) : std::nullopt;
}

}  // namespace mpils::ranks
