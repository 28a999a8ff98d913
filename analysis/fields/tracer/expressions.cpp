#include <algorithm>

#include "analysis/fields/tracer/numbers.h"
#include "analysis/fields/tracer/tracer.h"
#include "analysis/ir/accumulation.h"
#include "analysis/ir/fold.h"
#include "analysis/ranks/machine/arithmetic.h"

namespace mpils::fields {

using ir::Expr;
using ir::ExprKind;
using ir::Op;

Value mixOf(const Value& left, const Value& right) {
  Value mix{.fromRank = left.fromRank || right.fromRank,
            .fromSize = left.fromSize || right.fromSize,
            .varies = left.varies || right.varies || !left.isFixed() || !right.isFixed(),
            .sources = left.sources ? left.sources : right.sources};
  if (!left.sources || !right.sources) return mix;
  constexpr size_t mostReads = 128;
  auto both = std::make_shared<Sources>(*left.sources);
  if (both->reads.size() < mostReads) std::ranges::copy(right.sources->reads, std::back_inserter(both->reads));
  for (const Ingredient& each : right.sources->ingredients) {
    if (std::ranges::count(both->ingredients, each.fold, &Ingredient::fold) == 0) both->ingredients.push_back(each);
  }
  mix.sources = std::move(both);
  return mix;
}

Value Tracer::evaluate(const Expr& expr) {
  step();
  switch (expr.kind) {
    case ExprKind::Integer: return Value::integer(expr.integer);
    case ExprKind::Real: return {.kind = Value::Kind::Real, .real = expr.real};
    case ExprKind::MpiConstant: return Value::integer(mpi::constant(expr.integer).value);
    case ExprKind::Absent: return Value::integer(0);
    case ExprKind::String:
    case ExprKind::FunctionRef: return {};
    case ExprKind::Local:
    case ExprKind::Global:
    case ExprKind::Member:
    case ExprKind::Index:
    case ExprKind::Deref: return load(address(expr), expr.type, expr);
    case ExprKind::AddressOf: {
      Value place = address(expr.operands[0]);
      place.isElement |= expr.operands[0].type->kind == ir::TypeKind::Array;
      place.isOwner = false;
      return place;
    }
    case ExprKind::Cast: return converted(evaluate(expr.operands[0]), expr.type);
    case ExprKind::Unary: {
      const Value operand = evaluate(expr.operands[0]), zero = Value::integer(0);
      if (expr.op == Op::BitNot) return mixOf(operand, zero);
      return combine(expr.op == Op::Not ? Op::Equal : Op::Subtract, zero, operand);
    }
    case ExprKind::Binary: return evaluateBinary(expr);
    case ExprKind::Conditional: return evaluateConditional(expr);
    case ExprKind::Assign:
    case ExprKind::PostAssign: return assign(expr);
    case ExprKind::Sequence: return expr.operands.empty() ? Value() : evaluateAll(expr.operands).back();
    case ExprKind::List:
    case ExprKind::Construct: return load(address(expr), expr.type, expr);
    case ExprKind::Call:
    case ExprKind::IndirectCall: return call(expr, nullptr);
    case ExprKind::MpiCall:
      callMpi(expr);
      return ir::routineOf(expr)->returnsErrorCode ? Value::integer(0) : Value::unknown();
    case ExprKind::Builtin: return evaluateBuiltin(expr);
    default: return callUnknown(expr, evaluateAll(expr.operands));
  }
}

Tracer::Values Tracer::evaluateAll(std::span<const Expr> operands) {
  Values values;
  values.reserve(operands.size());
  for (const Expr& operand : operands) values.push_back(evaluate(operand));
  return values;
}

Value Tracer::combine(Op op, const Value& left, const Value& right) {
  Value result = mixOf(left, right);
  if (left.isPointer() || right.isPointer()) {
    const bool isNullTest = left.constant() == 0 || right.constant() == 0;
    return isNullTest && (op == Op::Equal || op == Op::NotEqual) ? Value::integer(op == Op::NotEqual) : result;
  }
  if (op == Op::Divide && result.sources && !result.sources->ingredients.empty() && !right.sources) {
    auto scaled = std::make_shared<Sources>(*result.sources);
    const auto divisor = converted(right, ir::scalarType(ir::TypeKind::Signed, 8)).constant();
    for (Ingredient& each : scaled->ingredients) each.divisor = ranks::product(each.divisor, divisor).value_or(0);
    result.sources = std::move(scaled);
  }
  if (left.isFixed() && right.isFixed()) {
    setNumber(result, ranks::binaryOperation(op, numberOf(left), numberOf(right)));
    if (op != Op::Divide || !right.constant()) return result;
    // A dimension that has one rank is not divided, and a grid must use all ranks.
    if (right.number == 1) result.fromSize = left.fromSize;
    if (left.isSize && !right.isShare() && right.number > 0 && left.number % right.number != 0) noteEdge();
    return result;
  }
  constexpr int64_t largest = int64_t{1} << 31;
  const bool isLinear =
      op == Op::Add || op == Op::Subtract || (op == Op::Multiply && (left.isFixed() || right.isFixed()));
  if (!isLinear || !left.isInteger() || !right.isInteger() || !left.steps.isTame() || !right.steps.isTame() ||
      std::abs(left.number) > largest || std::abs(right.number) > largest)
    return result;
  result.kind = Value::Kind::Integer;
  result.number = *ir::fold(op, left.number, right.number);
  result.steps = op == Op::Add        ? left.steps + right.steps
                 : op == Op::Subtract ? left.steps - right.steps
                 : left.isFixed()     ? right.steps * left.number
                                      : left.steps * right.number;
  return result;
}

Value Tracer::evaluateBinary(const Expr& expr) {
  const Value left = evaluate(expr.operands[0]);
  const bool isLogical = expr.op == Op::And || expr.op == Op::Or;
  if (isLogical && left.truth() == (expr.op == Op::Or)) return combine(Op::NotEqual, left, Value::integer(0));
  const bool wasUncertain = std::exchange(isUncertain_, isUncertain_ || (isLogical && !left.truth()));
  const Value right = evaluate(expr.operands[1]);
  if (isLogical) isUncertain_ = wasUncertain;
  if (isLogical && right.truth() == (expr.op == Op::Or)) return combine(Op::NotEqual, right, Value::integer(0));
  const Expr& product = ir::withoutCasts(expr.operands[0]);
  const bool isBlockStart =
      expr.op == Op::Add && product.op == Op::Multiply && left.fromRank && left.constant() > 0 && trace_.rank > 0;
  const bool addsCounter = ir::isPlace(ir::withoutCasts(expr.operands[1])) && !right.fromRank;
  if (isBlockStart && addsCounter && left.number % trace_.rank == 0) blockLengths_.insert(left.number / trace_.rank);
  if (expr.type->kind != ir::TypeKind::Pointer) return combine(expr.op, left, right);
  const bool isReversed = expr.operands[1].type->kind == ir::TypeKind::Pointer;
  const int64_t size = std::max<int64_t>(expr.type->element->size, 1);
  return offsetBy(isReversed ? right : left, isReversed ? left : right, expr.op == Op::Add ? size : -size);
}

Value Tracer::evaluateConditional(const Expr& expr) {
  const Value condition = evaluate(expr.operands[0]);
  if (const std::optional<bool> truth = condition.truth()) {
    Value chosen = evaluate(expr.operands[*truth ? 1 : 2]);
    chosen.fromRank |= condition.fromRank;
    return chosen;
  }
  const bool wasUncertain = std::exchange(isUncertain_, true);
  const Value first = evaluate(expr.operands[1]), second = evaluate(expr.operands[2]);
  isUncertain_ = wasUncertain;
  // An option, or else its default.
  if (sweeps_.empty() && !condition.sources && first.constant() && second.constant())
    return first.number == standIn().number ? first : second;
  return mixOf(mixOf(first, second), Value::unknown());
}

Value Tracer::fold(Op op, const Value& term, size_t firstAxis, const Expr& expr) {
  Value result = Value::unknown();
  const Time time = now();
  Event& event = record(Event::Kind::Fold, expr);
  event.op = op;
  event.isInSweep = !sweeps_.empty() && sweeps_.front() < firstAxis;
  event.reads = term.sources->reads;
  for (size_t axis = firstAxis; axis < trace_.axes.size(); ++axis) {
    if (trace_.axes[axis].isOpen) event.section.steps = event.section.steps + ir::Poly::of(axis);
  }
  result.sources = std::make_shared<Sources>(Sources{.ingredients = {{time}}});
  return result;
}

/// Whether the variable was last set afresh before the innermost sweep began.
bool Tracer::outlastsPass(const Value& place) const {
  if (!place.isPointer()) return false;
  const auto cell = place.object->cells.find(place.number);
  return cell == place.object->cells.end() || cell->second.firstAxis <= sweeps_.back();
}

void Tracer::accumulate(const Value& place, Op op, const Value& term, const Expr& assignment) {
  if (!place.isPointer()) return;
  Object::Cell& cell = place.object->cells[place.number];
  const bool hasReads = term.sources && !term.sources->reads.empty();
  cell.value = hasReads ? fold(op, term, cell.firstAxis, assignment) : Value::unknown();
}

Value Tracer::assign(const Expr& expr) {
  const Expr &target = expr.operands[0], &source = expr.operands[1];
  if (isFortranArray(target.type)) {
    assignArray(target, address(target), source);
    return {};
  }
  Value value = evaluate(source);
  const Value place = address(target);
  const auto accumulation = sweeps_.empty() || place.isElement ? std::nullopt : ir::accumulationOf(expr);
  if (accumulation && target.type->kind != ir::TypeKind::Pointer && outlastsPass(place)) {
    accumulate(place, accumulation->op, value, expr);
    return Value::unknown();
  }
  Value earlier;
  if (expr.op != Op::None) {
    earlier = load(place, target.type, target);
    const int64_t size = target.type->element->size;
    value = earlier.isPointer() ? offsetBy(earlier, value, expr.op == Op::Add ? size : -size)
                                : combine(expr.op, earlier, value);
  }
  value = converted(std::move(value), target.type);
  store(place, target.type, value, target);
  return expr.kind == ExprKind::PostAssign ? earlier : value;
}

void Tracer::assignArray(const Expr& target, Value place, const Expr& source) {
  const ir::Type element = target.type->element;
  Position outer = std::exchange(position_, {});
  const size_t firstAxis = trace_.axes.size();
  constexpr int64_t shortTable = 27;
  const bool isList = place.shape && place.shape->size() == 1 && !ir::isFloating(element);
  if (const int64_t count = isList ? place.shape->front().extent.value_or(0) : 0; count > 0 && count <= shortTable) {
    Values values;
    for (int64_t index = 0; index < count; ++index) {
      position_ = {Value::integer(index)};
      values.push_back(evaluate(source));
    }
    for (int64_t index = 0; index < count; ++index) {
      position_ = {Value::integer(index)};
      store(elementAt(place), element, converted(values[index], element), target);
    }
  } else {
    if (place.isPointer()) elementAt(place);
    const Value value = evaluate(source);
    if (!place.isPointer() && target.kind == ExprKind::Deref && position_.size() == target.type->rank) {
      Shape shape;
      for (const Value& index : position_) {
        const Axis axis = index.isFixed() ? Axis{.count = 1} : trace_.axes[index.steps.atoms().front()];
        shape.push_back({.extent = index.isInteger() ? std::optional(axis.count) : std::nullopt, .axis = axis});
      }
      allocateArray(target.operands[0], std::move(shape));
      place = address(target);
    }
    store(elementAt(place), element, converted(value, element), target);
  }
  for (Axis& axis : std::span(trace_.axes).subspan(firstAxis)) axis.isOpen = false;
  position_ = std::move(outer);
}

}  // namespace mpils::fields
