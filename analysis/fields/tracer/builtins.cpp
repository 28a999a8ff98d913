#include <ranges>

#include "analysis/fields/tracer/numbers.h"
#include "analysis/fields/tracer/tracer.h"
#include "analysis/flow/library.h"

namespace mpils::fields {
namespace {

Value inquire(const ir::Expr& expr, const Value& array, std::optional<int64_t> dimension) {
  if (expr.name == "allocated" || expr.name == "present") return Value::integer(array.isPointer());
  if (!array.shape) return {};
  Value answer = Value::integer(1);
  for (int64_t index = 0; index < std::ssize(*array.shape); ++index) {
    const Dimension& each = (*array.shape)[index];
    if (dimension && *dimension != index + 1) continue;
    if (expr.name == "lbound") return Value::integer(each.lower);
    if (!each.extent || (expr.name != "size" && expr.name != "ubound")) return {};
    answer.number = expr.name == "size" ? answer.number * *each.extent : each.lower + *each.extent - 1;
    answer.fromSize |= each.axis.isShare;
  }
  return answer;
}

}  // namespace

void Tracer::readInput(const ir::Expr& operand, const Value& place) {
  if (!place.isPointer()) return;
  const ir::Type type = operand.kind == ir::ExprKind::AddressOf ? operand.operands[0].type : operand.type->element;
  if (!ir::isInteger(type) || (place.isElement && !place.isFixed())) return overwrite(place, operand, 0);
  if (lookUp(place).value_or(Value()).constant().value_or(0) <= 0) setCell(place, type->size, standIn());
}

Value Tracer::evaluatePure(const ir::Expr& expr) {
  if (expr.operands.empty()) return {};
  if (flow::isInquiry(expr)) {
    const ir::Expr& subject = expr.operands[0];
    const bool hasDimension = expr.operands.size() > 1 && expr.operands[1].kind != ir::ExprKind::Absent;
    if (isFortranArray(expr.type) || expr.name == "associated") return {};
    return inquire(expr, isFortranArray(subject.type) && ir::isPlace(subject) ? address(subject) : evaluate(subject),
                   hasDimension ? evaluate(expr.operands[1]).constant().value_or(0) : std::optional<int64_t>());
  }
  if (expr.name == "atoi") return standIn();
  const bool foldsArray = !isFortranArray(expr.type) && isFortranArray(expr.operands[0].type);
  const size_t firstAxis = trace_.axes.size();
  Position outer = foldsArray ? std::exchange(position_, {}) : Position();
  const bool wasUncertain = std::exchange(isUncertain_, isUncertain_ || expr.name == "merge");
  const Values arguments = evaluateAll(expr.operands);
  isUncertain_ = wasUncertain;
  Value result;
  std::vector<ranks::Value> numbers;
  for (const Value& argument : arguments) {
    result = mixOf(result, argument);
    numbers.push_back(numberOf(argument));
  }
  if (!foldsArray) {
    if (const auto number = ranks::mathFunction(expr.name.str(), numbers)) setNumber(result, *number);
    // These move values to other positions.
    if (expr.name == "cshift" || expr.name == "eoshift" || expr.name == "transpose" || expr.name == "reshape") {
      auto moved = std::make_shared<Sources>(result.sources ? *result.sources : Sources());
      for (Read& read : moved->reads) read.section.isVague = true;
      result.sources = std::move(moved);
    }
    return converted(result, expr.type);
  }
  const ir::Op op = expr.name == "norm2" ? ir::Op::Add : flow::foldOf(expr);
  const bool hasReads = result.sources && !result.sources->reads.empty();
  result = hasReads && op != ir::Op::None ? fold(op, result, firstAxis, expr) : Value::unknown();
  for (Axis& axis : std::span(trace_.axes).subspan(firstAxis)) axis.isOpen = false;
  position_ = std::move(outer);
  return result;
}

void Tracer::allocateArray(const ir::Expr& pointer, Shape shape) {
  const ir::Type type = pointer.type->element;
  std::optional<int64_t> bytes = isFortranArray(type) ? type->element->size : type->size;
  for (Dimension& dimension : shape) dimension.stride = std::exchange(bytes, ranks::product(bytes, dimension.extent));
  Value place = allocate(isFortranArray(type) && shape.empty() ? std::nullopt : bytes, &pointer);
  if (!shape.empty()) place.shape = std::make_shared<Shape>(std::move(shape));
  place.isOwner = true;
  initialiseDefaults(place, type);
  setCell(address(pointer), pointer.type->size, place);
}

Value Tracer::evaluateMemoryBuiltin(const ir::Expr& expr, const Values& arguments) {
  using enum ir::Builtin;
  switch (expr.builtin) {
    case Allocate:
    case AllocateZeroed:
    case Reallocate: {
      Value place = allocate(arguments.back().constant(), &expr);
      place.isElement = true;
      place.object->isZeroed = expr.builtin == AllocateZeroed;
      spreadOverSweeps(place);
      if (expr.builtin == Reallocate) overwrite(place, expr, 0);
      return place;
    }
    case CopyMemory: copy(arguments[0], arguments[1], arguments[2].constant(), expr); return arguments[0];
    case SetMemory:
      if (arguments[0].isPointer()) {
        Section section = sectionAt(arguments[0], arguments[2].constant().value_or(0));
        section.isVague |= section.width <= 0;
        blur(*arguments[0].object, section);
        record(Event::Kind::Constant, expr, std::move(section));
      }
      return arguments[0];
    default: {
      const ir::Type type = expr.operands[0].type->element;
      if (!arguments[0].isPointer() || !arguments[1].isPointer()) throw Ending::GaveUp;
      if (type->kind == ir::TypeKind::Record || type->kind == ir::TypeKind::Array) {
        const Value spare = allocate(type->size, &expr);
        copy(spare, arguments[0], type->size, expr);
        copy(arguments[0], arguments[1], type->size, expr);
        copy(arguments[1], spare, type->size, expr);
        return {};
      }
      const ir::Type part = type->kind == ir::TypeKind::Vector ? ir::pointerTo(type->element) : type;
      for (int64_t offset = 0; offset < std::min(type->size, 2 * vectorSizeOffset); offset += vectorSizeOffset) {
        const Value one = offsetBy(arguments[0], offset), other = offsetBy(arguments[1], offset);
        const Value first = load(one, part, expr), second = load(other, part, expr);
        store(one, part, second, expr);
        store(other, part, first, expr);
      }
      return {};
    }
  }
}

void Tracer::spreadOverSweeps(Value& block) {
  Object& object = *block.object;
  for (const ir::Atom axis : std::views::reverse(sweeps_)) {
    const auto size = ranks::product(object.size, trace_.axes[axis].count);
    block.isVague |= size.value_or(0) == 0;
    if (!block.isVague && trace_.axes[axis].count > 1) block.steps = block.steps + ir::Poly::of(axis) * object.size;
    object.size = size.value_or(0);
  }
}

void Tracer::resizeVector(const Value& vector, ir::Type element, const Value& size, const Value& filler,
                          const ir::Expr& expr) {
  if (!vector.isPointer()) return;
  Value elements = lookUp(vector).value_or(Value());
  const Value oldSize = lookUp(offsetBy(vector, vectorSizeOffset)).value_or(Value::integer(0));
  const auto bytes = ranks::product(size.constant(), element->size);
  const bool isAppended = expr.builtin == ir::Builtin::VectorAppend;
  if (!elements.isPointer() || (oldSize.constant() == 0 && !isAppended)) {
    elements = allocate(bytes, &expr);
    elements.isElement = elements.isOwner = true;
    if (!isAppended) spreadOverSweeps(elements);
    setCell(vector, vectorSizeOffset, elements);
  } else if (elements.isFixed()) {
    elements.object->size = bytes.value_or(0);
    if (elements.object->array) trace_.arrays[*elements.object->array].size = 0;
  }
  const bool isCounted = !isAppended || sweeps_.empty();
  setCell(offsetBy(vector, vectorSizeOffset), vectorSizeOffset, isCounted ? size : Value::unknown());
  const std::optional<int64_t> added = isCounted ? combine(ir::Op::Subtract, size, oldSize).constant() : std::nullopt;
  if (added && *added <= 0) return;
  const Value index = added ? combine(ir::Op::Add, oldSize, open({.count = *added})) : Value::unknown();
  const Value place = offsetBy(elements, index, element->size);
  if (element->kind == ir::TypeKind::Vector && filler.isPointer() && added > 1) {
    // Each row is a copy of the filler.
    sweeps_.push_back(trace_.axes.size() - 1);
    const Value length = lookUp(offsetBy(filler, vectorSizeOffset)).value_or(Value());
    const Value inner = lookUp(filler).value_or(Value());
    resizeVector(place, element->element, length,
                 element->element->kind == ir::TypeKind::Vector ? inner : Value::integer(0), expr);
    sweeps_.pop_back();
  } else if (!isAggregate(element) || filler.isPointer()) {
    store(place, element, converted(filler, element), expr);
  }
  for (const ir::Atom axis : index.steps.atoms()) trace_.axes[axis].isOpen = false;
}

Value Tracer::evaluateVectorBuiltin(const ir::Expr& expr, const Values& arguments) {
  const auto argument = [&](size_t index) { return index < arguments.size() ? arguments[index] : Value::integer(0); };
  if (expr.builtin == ir::Builtin::VectorCreate) {
    const Value vector = allocate(expr.type->size, &expr);
    if (!arguments.empty()) resizeVector(vector, expr.type->element, argument(0), argument(1), expr);
    return vector;
  }
  const Value& vector = arguments[0];
  if (!vector.isPointer()) return Value::unknown();
  const ir::Type element = expr.operands[0].type->element->element;
  Value size = lookUp(offsetBy(vector, vectorSizeOffset)).value_or(vector.isFixed() ? Value::integer(0) : Value());
  switch (expr.builtin) {
    case ir::Builtin::VectorData: return offsetBy(lookUp(vector).value_or(Value()), 0);
    case ir::Builtin::VectorResize: resizeVector(vector, element, argument(1), argument(2), expr); return {};
    case ir::Builtin::VectorAppend:
      resizeVector(vector, element, combine(ir::Op::Add, size, Value::integer(1)), argument(1), expr);
      return {};
    default: return size;
  }
}

Value Tracer::evaluateBuiltin(const ir::Expr& expr) {
  using enum ir::Builtin;
  switch (expr.builtin) {
    case Pure: return evaluatePure(expr);
    case Output:
      for (const ir::Expr& operand : expr.operands) {
        if (flow::foldOf(operand) != ir::Op::None && !isFortranArray(operand.type)) evaluate(operand);
      }
      [[fallthrough]];
    case Format:
    case Free:
    case Caught: return Value::integer(0);
    case Exit:
    case Abort: throw repetition_ == 0 && depth_ == 1 ? Ending::Finished : Ending::GaveUp;
    case New: {
      const Value place = allocate(expr.type->element->size, &expr);
      if (!expr.operands.empty()) initialise(place, expr.type->element, expr.operands[0]);
      return place;
    }
    case AllocateArray:
      allocateArray(expr.operands[0], shapeFrom(std::span(expr.operands).subspan(1), 1, nullptr));
      return {};
    default: break;
  }
  const Values arguments = evaluateAll(expr.operands);
  if (expr.builtin >= VectorData) return evaluateVectorBuiltin(expr, arguments);
  if (expr.builtin >= Allocate) return evaluateMemoryBuiltin(expr, arguments);
  for (size_t index = expr.builtin == Input || expr.builtin == FileControl; index < arguments.size(); ++index) {
    if (expr.builtin == Input) readInput(expr.operands[index], arguments[index]);
    if (expr.builtin != Input) overwrite(arguments[index], expr, 0);
  }
  return Value::unknown();
}

}  // namespace mpils::fields
