// Fortran's arrays: subscripts, sections, whole-array expressions and assignment.
#include <numeric>

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Op;

/// Larger arrays are not computed element by element. Integers are worth more, because they may be tables.
int64_t mostElements(ir::Type array) { return array->element->kind == ir::TypeKind::Real ? 64 : 1024; }

Value valueOf(std::optional<int64_t> number, Taints taints) {
  return number ? Value::integer(*number, taints) : Value::opaque(0, taints);
}

std::optional<int64_t> extentBetween(const Value& first, const Value& last, const Value& step) {
  if (!product(first.asInteger(), 1) || !product(last.asInteger(), 1) || !step.isInteger() || step.bits == 0) {
    return std::nullopt;
  }
  return std::max<int64_t>((last.bits - first.bits + step.bits) / step.bits, 0);
}

bool isInOnePiece(const Shape& shape, int64_t elementSize) {
  std::optional<int64_t> expected = elementSize;
  for (const Dimension& dimension : shape.dimensions) {
    if (dimension.extent == 1) continue;
    if (!expected || dimension.stride != expected) return false;
    expected = product(expected, dimension.extent);
  }
  return true;
}

}  // namespace

Value Process::shaped(const Value& place, ir::Type type) {
  if (!isFortranArray(type) || !place.isAddress()) return place;
  Value result = place;
  if (shapes_[place.detail].dimensions.size() != type->rank) result.detail = shapes_.of(type);
  return result;
}

Shape Process::shapeFrom(std::span<const Expr> sections, int64_t elementSize, const Shape* actual) {
  Shape shape;
  bool isAssumed = false;
  for (const Expr& section : sections) {
    const bool isRange = section.kind == ExprKind::Section;
    const Expr& upper = isRange ? section.operands[1] : section;
    const bool hasLower = isRange && section.operands[0].kind != ExprKind::Absent;
    const Value first = hasLower ? evaluate(section.operands[0]) : Value::integer(1);
    Dimension dimension{.lower = first.asInteger()};
    shape.taints |= taintsOf(first);
    if (upper.kind == ExprKind::Absent) {
      isAssumed = actual && actual->dimensions.size() == sections.size();
      if (isAssumed) {
        dimension.extent = actual->dimensions[shape.dimensions.size()].extent;
        dimension.stride = actual->dimensions[shape.dimensions.size()].stride;
      }
    } else if (upper.kind != ExprKind::Unknown || !upper.operands.empty()) {
      const Value last = evaluate(upper);
      shape.taints |= taintsOf(last);
      dimension.extent = extentBetween(first, last, Value::integer(1));
    }
    shape.dimensions.push_back(dimension);
  }
  if (!isAssumed) shape.pack(elementSize);
  if (isAssumed) {
    shape.taints |= actual->taints;
    shape.isContiguous = actual->isContiguous;
  }
  return shape;
}

Dimension Process::section(const Dimension& whole, const Expr& triplet, Value& first, Taints& taints) {
  const auto bound = [&](size_t index, const Value& otherwise) {
    const bool isGiven = index < triplet.operands.size() && triplet.operands[index].kind != ExprKind::Absent;
    return isGiven ? evaluate(triplet.operands[index]) : otherwise;
  };
  const Value lower = valueOf(whole.lower, 0);
  first = bound(0, lower);
  const Value last = bound(
      1, binaryOperation(Op::Add, lower, binaryOperation(Op::Subtract, valueOf(whole.extent, 0), Value::integer(1))));
  const Value step = bound(2, Value::integer(1));
  taints |= taintsOf(first) | taintsOf(last) | taintsOf(step);
  return {1, extentBetween(first, last, step), product(whole.stride, step.asInteger())};
}

Value Process::subscript(const Value& array, const Expr& expr) {
  const int64_t elementSize = expr.operands[0].type->element->size;
  const Shape& whole = shapes_[array.isAddress() ? array.detail : 0];
  Shape part;
  Value place = array.plus(0);
  Taints taints = 0;
  for (size_t axis = 0; axis + 1 < expr.operands.size(); ++axis) {
    const Expr& operand = expr.operands[axis + 1];
    const Dimension dimension = axis < whole.dimensions.size() ? whole.dimensions[axis] : Dimension{std::nullopt};
    Value index;
    if (operand.kind == ExprKind::Section) {
      part.taints |= whole.taints;
      part.dimensions.push_back(section(dimension, operand, index, part.taints));
      if (operand.operands[0].kind == ExprKind::Absent) continue;
    } else if (index = evaluate(operand); isFortranArray(operand.type)) {
      part.dimensions.push_back({});
      index = memory_.digest(index);
    }
    taints |= taintsOf(index);
    const bool isKnown = product(index.asInteger(), 1) && dimension.lower;
    if (isKnown && index.bits == *dimension.lower) continue;
    if (const auto bytes = isKnown ? product(index.bits - *dimension.lower, dimension.stride) : std::nullopt) {
      place = place.plus(*bytes);
    } else {
      const auto limit = dimension.extent ? product(*dimension.extent - 1, dimension.stride) : std::nullopt;
      place = place.vague(dimension.stride.value_or(elementSize), limit ? *limit + 1 : 0);
    }
  }
  place.taints |= taints & ~taint::computed;
  if (!place.isAddress() || part.dimensions.empty()) return place;
  part.isContiguous = isInOnePiece(part, elementSize);
  place.detail = shapes_.add(part);
  return place;
}

Value Process::anyElement(const Value& array, int64_t elementSize) {
  if (!array.isAddress()) return array;
  Value place = array;
  for (const Dimension& dimension : shapes_[array.detail].dimensions) {
    const auto limit = dimension.extent ? product(*dimension.extent - 1, dimension.stride) : std::nullopt;
    if (limit != 0) place = place.vague(dimension.stride.value_or(elementSize), limit && *limit > 0 ? *limit + 1 : 0);
  }
  return place;
}

std::optional<std::vector<Value>> Process::elementsOf(const Value& array, ir::Type type) {
  const ir::Type element = type->element;
  if (!array.isExactAddress() || array.detail == 0 || element->size == 0) return std::nullopt;
  const auto offsets = shapes_[array.detail].offsets(mostElements(type));
  if (!offsets) return std::nullopt;
  step(offsets->size());
  std::vector<Value> elements;
  elements.reserve(offsets->size());
  for (const int64_t offset : *offsets) {
    const Value place = array.plus(offset);
    elements.push_back(element->kind == ir::TypeKind::Record || element->kind == ir::TypeKind::Status
                           ? place.as(ValueKind::Aggregate)
                           : memory_.load(place, element->size, element->kind));
  }
  return elements;
}

Value Process::makeArray(const std::vector<Value>& elements, ir::Type type, const Value& like) {
  const int64_t width = type->element->size;
  Shape shape;
  if (like.isAddress()) shape = shapes_[like.detail];
  if (shape.elementCount() != std::ssize(elements) || shape.dimensions.empty()) {
    shape.dimensions = {{1, std::ssize(elements)}};
  }
  for (Dimension& dimension : shape.dimensions) dimension.lower = 1;
  shape.pack(width);
  Value array = temporary(type, std::ssize(elements) * width);
  for (int64_t index = 0; index < std::ssize(elements); ++index) {
    const Value& element = elements[index];
    if (element.kind == ValueKind::Aggregate) {
      memory_.copy(array.plus(index * width), element, width, 0);
    } else {
      memory_.store(array.plus(index * width), width, convert(element, type->element));
    }
  }
  array.detail = shapes_.add(shape);
  return array.as(ValueKind::Aggregate);
}

Value Process::elementwise(const Expr& expr, std::span<const Value> operands) {
  std::vector<std::vector<Value>> columns;
  std::optional<size_t> count;
  Value like;
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!isFortranArray(expr.operands[index].type)) {
      columns.push_back({operands[index]});
      continue;
    }
    auto elements = elementsOf(operands[index], expr.operands[index].type);
    if (!elements || (count && *count != elements->size())) return summaryOf(expr, operands);
    count = elements->size();
    like = operands[index];
    columns.push_back(std::move(*elements));
  }
  if (!count) return summaryOf(expr, operands);
  std::vector<Value> results;
  for (size_t index = 0; index < *count; ++index) {
    Values row;
    for (const auto& column : columns) row.push_back(column[std::min(index, column.size() - 1)]);
    const std::span<const Value> all(row.data(), row.size());
    if (expr.kind == ExprKind::Binary) {
      results.push_back(binaryOperation(expr.op, row[0], row[1]));
    } else if (expr.kind == ExprKind::Builtin) {
      results.push_back(mathFunction(expr.name.str(), all).value_or(summaryOf(expr, all)));
    } else {
      results.push_back(unaryOperation(expr.op, row[0]));
    }
  }
  return makeArray(results, expr.type, like);
}

Value Process::constructArray(const Expr& list) {
  const Values operands = evaluateAll(list.operands);
  std::vector<Value> elements;
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!isFortranArray(list.operands[index].type) && list.operands[index].kind != ExprKind::Unknown) {
      elements.push_back(operands[index]);
    } else if (const auto part = elementsOf(operands[index], list.operands[index].type)) {
      elements.insert(elements.end(), part->begin(), part->end());
    } else {
      return summaryOf(list, {operands.data(), operands.size()});
    }
  }
  const ir::Type element = list.type->element;
  const bool isNumeric =
      ir::isInteger(element) || element->kind == ir::TypeKind::Bool || element->kind == ir::TypeKind::Real;
  const int64_t count = isNumeric && element->size > 0 ? list.type->size / element->size : 0;
  if (count > std::ssize(elements)) {
    const Value zero = convert(Value::integer(0), element);
    if (elements.empty()) return zero;
    if (count <= mostElements(list.type)) elements.resize(count, zero);
  }
  return makeArray(elements, list.type, {});
}

void Process::assignArray(const Value& place, ir::Type type, const Value& value, ir::Type valueType) {
  const ir::Type element = type->element;
  const Taints taints = storeTaints() | (place.taints & taint::control);
  const Shape& shape = shapes_[place.isAddress() ? place.detail : 0];
  const bool isArray = isFortranArray(valueType);
  const bool isRecord = element->kind == ir::TypeKind::Record && value.isAddress();
  const auto put = [&](const Value& target, const Value& each) {
    if (each.kind == ValueKind::Aggregate) {
      memory_.copy(target, each, element->size, taints);
    } else {
      memory_.store(target, element->size, convert(each, element).with(taints));
    }
  };

  const auto elements = isArray ? elementsOf(value, valueType) : std::nullopt;
  Value filler = isArray && !value.isNumber() ? memory_.digest(value) : value;
  if (filler.isOpaque()) filler = derive(filler, 0);
  const auto bytes = product(shape.elementCount(), element->size);
  if (!elements && !isRecord && shape.isContiguous && bytes && element->size > 0) {
    memory_.fill(place.plus(0), *bytes, element->size, convert(filler, element).with(taints));
    return;
  }
  const auto offsets =
      place.isExactAddress() ? shape.offsets(elements ? std::ssize(*elements) : mostElements(type)) : std::nullopt;
  if (!offsets) {
    put(anyElement(place, element->size), filler);
    return;
  }
  step(offsets->size());
  for (size_t index = 0; index < offsets->size(); ++index) {
    put(place.plus((*offsets)[index]), elements            ? (*elements)[index]
                                       : filler.isOpaque() ? derive(filler, index)
                                                           : filler);
  }
}

Value Process::allocateArray(const Shape& shape, ir::Type type, const Expr& expr) {
  const auto bytes = type->element->size > 0 ? product(shape.elementCount(), type->element->size) : std::nullopt;
  Value array = allocateHeap(valueOf(bytes, shape.taints), type, expr);
  array.detail = shapes_.add(shape);
  initialiseDefaults(array, type);
  return array;
}

void Process::reallocateToFit(const Expr& target, const Value& value) {
  if (target.kind != ExprKind::Deref || !target.type->bounds.empty()) return;
  const Expr& pointer = target.operands[0];
  const Value current = evaluate(pointer);
  Shape shape = shapes_[value.kind == ValueKind::Aggregate ? value.detail : 0];
  const bool hasShape = shape.dimensions.size() == target.type->rank;
  if (!current.is(0)) {
    if (!hasShape || !isLive(current) || current.object->storage != Storage::Heap) return;
    const auto count = shapes_[current.detail].elementCount();
    if (!count || !shape.elementCount() || count == shape.elementCount()) return;
  }
  if (!hasShape) shape.dimensions.assign(target.type->rank, {});
  shape.pack(target.type->element->size);
  store(address(pointer), pointer.type, allocateArray(shape, target.type, target), target);
}

}  // namespace mpils::ranks
