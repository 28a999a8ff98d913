#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/cells.h"
#include "analysis/ranks/machine/extent.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::TypeKind;

Value Process::evaluate(const Expr& expr) {
  budget_.spend(1);
  switch (expr.kind) {
    case ExprKind::Integer: return Value::integer(expr.integer);
    case ExprKind::Real: return Value::real(expr.real);
    case ExprKind::MpiConstant: return Value::integer(mpi::constant(expr.integer).value);
    case ExprKind::Absent: return Value::integer(0);
    case ExprKind::FunctionRef: return Value::named(ValueKind::Function, expr.name);
    case ExprKind::String:
      if (expr.type->kind == TypeKind::Vector) return materialise(expr).as(ValueKind::Aggregate);
      return isFortran() ? Value::named(ValueKind::Text, expr.name) : address(expr);
    case ExprKind::Local:
    case ExprKind::Global:
    case ExprKind::Member:
    case ExprKind::Index:
    case ExprKind::Deref: return hasOptions_ ? asOption(expr, evaluatePlace(expr)) : evaluatePlace(expr);
    case ExprKind::AddressOf: return address(expr.operands[0]);
    case ExprKind::Unary:
    case ExprKind::Cast: {
      const Value operand = evaluate(expr.operands[0]);
      if (isFortranArray(expr.type)) return elementwise(expr, std::span(&operand, 1));
      if (expr.kind == ExprKind::Cast) return convert(operand, expr.type);
      if (expr.op == Op::Not) return combine(Op::Equal, operand, Value::integer(0), {});
      return convert(unaryOperation(expr.op, operand), expr.type);
    }
    case ExprKind::Binary: return evaluateBinary(expr);
    case ExprKind::Conditional: return evaluateConditional(expr);
    case ExprKind::Assign:
    case ExprKind::PostAssign: return evaluateAssignment(expr);
    case ExprKind::Sequence: {
      Value last;
      for (const Expr& operand : expr.operands) last = evaluate(operand);
      return last;
    }
    case ExprKind::List:
      if (isFortranArray(expr.type)) return constructArray(expr);
      [[fallthrough]];
    case ExprKind::Construct: return load(materialise(expr), expr.type, expr);
    case ExprKind::Call:
    case ExprKind::IndirectCall: return evaluateCall(expr);
    case ExprKind::MpiCall: return evaluateMpiCall(expr);
    case ExprKind::Builtin: return evaluateBuiltin(expr);
    default: {
      const Values operands = evaluateAll(expr.operands);
      return callUnknown(expr, expr.operands, {operands.data(), operands.size()});
    }
  }
}

/// A short cut through `address` for variables, their fields, and what they point to. False where it doesn't apply.
bool Process::locate(const Expr& place, Spot& spot) {
  const Value* start = nullptr;
  switch (place.kind) {
    case ExprKind::Local: start = &frame_->locals[place.integer]; break;
    case ExprKind::Global:
      if (const auto known = globals_.find(place.name); known != globals_.end()) start = &known->second;
      break;
    case ExprKind::Deref: start = peek(place.operands[0], spot.taints); break;
    case ExprKind::Member:
      if (place.operands[0].type->rank > 0 || !locate(place.operands[0], spot)) return false;
      spot.offset += place.integer;
      return true;
    default: return false;
  }
  if (!start || !start->isExactAddress() || !isLive(*start)) return false;
  spot = {start->object, start->bits, static_cast<Taints>(spot.taints | start->taints)};
  return true;
}

/// What `load` would give, but for the `taints` of the address, if that is stored just so. Else null.
const Value* Process::peek(const Expr& place, Taints& taints) {
  Spot spot;
  const ir::TypeInfo& type = *place.type;
  const bool isScalar =
      (type.kind >= TypeKind::Bool && type.kind <= TypeKind::Handle) || type.kind == TypeKind::Pointer;
  if (!isScalar || !locate(place, spot) || spot.object->watchers > 0) return nullptr;
  const Value* value = storedAt(*spot.object, spot.offset, type.size);
  if (!value || (value->isNumber() && (value->kind == ValueKind::Real) != (type.kind == TypeKind::Real)))
    return nullptr;
  taints |= spot.taints;
  budget_.spend(place.kind == ExprKind::Local ? 0 : 1);
  return value;
}

Value Process::evaluatePlace(const Expr& place) {
  Taints taints = 0;
  const Value* value = peek(place, taints);
  if (!value || (madeUp_ && value->isOpaque())) return load(address(place), place.type, place);
  if ((taints & ~value->taints) == 0) return *value;
  return value->with(taints);
}

Value Process::address(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Local: return localAddress(expr.integer);
    case ExprKind::Global: return shaped(globalAddress(expr), expr.type);
    case ExprKind::Deref: {
      Value target = evaluate(expr.operands[0]);
      target.maybeNull = false;
      if (target.kind == ValueKind::Aggregate) target.kind = ValueKind::Pointer;
      return shaped(target, expr.type);
    }
    case ExprKind::Member: {
      const Value record = address(expr.operands[0]);
      Value field = record.plus(expr.integer);
      if (!isFortranArray(expr.operands[0].type) || !record.isAddress()) return shaped(field, expr.type);
      Shape strided = shapes_[record.detail];
      strided.isContiguous = false;
      field.detail = shapes_.add(strided);
      return field;
    }
    case ExprKind::Index: return addressOfElement(expr);
    case ExprKind::FunctionRef: return evaluate(expr);
    case ExprKind::Absent: return Value::integer(0);
    case ExprKind::MpiConstant: {
      const mpi::Meaning meaning = mpi::constant(expr.integer).meaning;
      return meaning >= mpi::Meaning::InPlace && meaning != mpi::Meaning::ErrorsReturn ? evaluate(expr)
                                                                                       : materialise(expr);
    }
    default: return materialise(expr);
  }
}

Value Process::offsetBy(const Value& base, const Value& index, const Value& elementSize) {
  if (!base.isAddress()) return base.is(0) && index.is(0) ? base : derive(base, index, 0);
  const Taints taints = taintsOf(index) & ~taint::computed;
  const auto bytes = product(index.asInteger(), elementSize.asInteger());
  if (bytes && elementSize.bits > 0) return base.plus(*bytes).with(taints);
  return index.is(0) ? base.plus(0) : base.vague(elementSize.asInteger().value_or(1)).with(taints);
}

Value Process::addressOfElement(const Expr& expr) {
  const Expr& base = expr.operands[0];
  if (isFortranArray(base.type)) return subscript(address(base), expr);
  if (isFortran()) {
    // A substring, or an element of something whose declaration is missing.
    const Value whole = address(base);
    Taints taints = 0;
    for (const Expr& operand : std::span(expr.operands).subspan(1)) {
      for (const Value& value :
           evaluateAll(operand.kind == ExprKind::Section ? operand.operands : std::span(&operand, 1))) {
        taints |= taintsOf(value);
      }
    }
    return whole.vague(1, base.type->size).with(taints);
  }
  const bool isArray = base.type->kind == TypeKind::Array;
  const Value start = isArray ? address(base) : evaluate(base);
  const Value index = evaluate(expr.operands[1]);
  const Value elementSize = expr.operands.size() > 2 ? evaluate(expr.operands[2]) : Value::integer(expr.type->size);
  // An unknown index stays within its array, and leaves the fields around that alone.
  const Expr& array = base.kind == ExprKind::AddressOf ? base.operands[0] : base;
  if (!index.isInteger() && array.type->kind == TypeKind::Array && array.type->size > 0 && elementSize.isInteger()) {
    return start.vague(elementSize.bits, array.type->size - elementSize.bits + 1).with(taintsOf(index));
  }
  Value element = offsetBy(start, index, elementSize);
  element.maybeNull = false;
  return element;
}

Value Process::combine(Op op, const Value& left, const Value& right, ir::Type leftType) {
  if (leftType->kind == TypeKind::Pointer && (op == Op::Add || op == Op::Subtract)) {
    const Value size = Value::integer(leftType->element->kind == TypeKind::Void ? 1 : leftType->element->size);
    if (!right.isAddress()) return offsetBy(left, op == Op::Add ? right : unaryOperation(Op::Negate, right), size);
    return binaryOperation(Op::Divide, combine(op, left, right, {}), size);
  }
  if (left.isAddress() && (op == Op::Add || op == Op::Subtract)) {
    if (!right.isAddress()) return combine(op, left, right, ir::pointerTo(ir::scalarType(TypeKind::Void, 0)));
    const bool areRelated = left.isExactAddress() && right.isExactAddress() && left.object == right.object;
    return areRelated ? Value::integer(left.bits - right.bits, left.taints | right.taints) : derive(left, right, 0);
  }
  Value result = binaryOperation(op, left, right);
  if ((left.detail || right.detail) && left.isInteger() && right.isInteger() && result.isInteger()) {
    result.detail = host_.inputs().combine(op, left, right);
  }
  return result;
}

Value Process::evaluateBinary(const Expr& expr) {
  const bool isArray = isFortranArray(expr.type);
  if ((expr.op == Op::And || expr.op == Op::Or) && !isArray) return evaluateLogical(expr);
  const Value operands[] = {evaluate(expr.operands[0]), evaluate(expr.operands[1])};
  if (isArray) return elementwise(expr, operands);
  if (expr.op == Op::Equal && operands[0].isOwnRank && operands[1].isInteger() && operands[1].taints == 0) {
    host_.namesRank(operands[1].bits);
  }
  // Most operations are on plain integers.
  if (operands[0].isInteger() && operands[1].isInteger() && (operands[0].detail | operands[1].detail) == 0 &&
      (isComparison(expr.op) || ir::isInteger(expr.type)) && expr.operands[0].type->kind != TypeKind::Pointer) {
    if (const auto result = ir::foldWrapping(expr.op, operands[0].bits, operands[1].bits))
      return Value::integer(wrapped(result->value, expr.type), operands[0].taints | operands[1].taints);
  }
  const bool isReversed = expr.op == Op::Add && expr.operands[1].type->kind == TypeKind::Pointer;
  const Value result = combine(expr.op, operands[isReversed], operands[!isReversed], expr.operands[isReversed].type);
  return isComparison(expr.op) ? result : convert(result, expr.type);
}

Value Process::evaluateLogical(const Expr& expr) {
  const Value left = evaluate(expr.operands[0]);
  const auto truth = left.truth();
  if (truth == (expr.op == Op::Or)) return combine(Op::NotEqual, left, Value::integer(0), {});
  if (truth || program_.traitsOf(expr.operands[1]).communicates) {
    if (!truth) host_.doubt(siteOf(expr.operands[0]), "communication depends on {}, which is not known", false);
    return combine(expr.op, left, evaluate(expr.operands[1]), {});
  }
  const Weakness earlier = weaken(taintsOf(left));
  const Value right = evaluate(expr.operands[1]);
  restore(earlier);
  // An input that decides the test can be varied, whatever the other operand is.
  if (right.isInteger() && right.detail != 0 && right.truth() == (expr.op == Op::Or))
    return combine(Op::NotEqual, right, Value::integer(0), {});
  return combine(expr.op, left, right, {});
}

Value Process::evaluateConditional(const Expr& expr) {
  const Value condition = evaluate(expr.operands[0]);
  if (const auto truth = condition.truth()) {
    return evaluate(expr.operands[*truth ? 1 : 2]).with(condition.taints & ~taint::computed);
  }
  const Weakness earlier = weaken(taintsOf(condition));
  const Value first = evaluate(expr.operands[1]);
  const Value second = evaluate(expr.operands[2]);
  const Value slot = temporary({}, 8);
  memory_.weakBefore = 0;
  memory_.store(slot, 8, first.isOption ? second : first);
  memory_.weakBefore = memory_.nextSerial();
  memory_.store(slot, 8, first.isOption ? first : second);
  restore(earlier);
  return memory_.load(slot, 8, expr.type->kind).with(taintsOf(condition));
}

Value Process::evaluateAssignment(const Expr& expr) {
  const Expr& target = expr.operands[0];
  const Expr& source = expr.operands[1];
  Value value = evaluate(source);
  if (isFortranArray(target.type)) {
    reallocateToFit(target, value);
    const Value place = address(target);
    touch(place, leadingBytes(shapes_, place, target.type->element->size), true, target);
    assignArray(place, target.type, value, source.type);
    return value;
  }
  const Value place = address(target);
  Value earlier;
  if (expr.op != Op::None) {
    earlier = load(place, target.type, target);
    value = combine(expr.op, earlier, value, target.type);
  }
  value = convert(value, target.type);
  store(place, target.type, value, target);
  return expr.kind == ExprKind::PostAssign ? earlier : value;
}

}  // namespace mpils::ranks
