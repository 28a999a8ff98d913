// Addresses of variables, elements and sections, and their first values.
#include "analysis/fields/tracer/numbers.h"
#include "analysis/fields/tracer/tracer.h"

namespace mpils::fields {
namespace {

std::optional<int64_t> extentOf(const Value& first, const Value& last, int64_t step) {
  if (!first.isInteger() || !last.isInteger() || first.steps != last.steps || step == 0) return std::nullopt;
  return std::max<int64_t>((last.number - first.number + step) / step, 0);
}

}  // namespace

bool isContiguous(const Shape& shape, int64_t elementSize) {
  std::optional<int64_t> expected = elementSize;
  for (const Dimension& dimension : shape) {
    if (dimension.extent == 1) continue;
    if (!expected || dimension.stride != expected) return false;
    expected = ranks::product(expected, dimension.extent);
  }
  return true;
}

Value offsetBy(Value place, const Value& index, std::optional<int64_t> stride) {
  if (!place.isPointer()) return Value::unknown();
  place.isElement = true;
  place.isOwner = false;
  place.shape.reset();
  if (index.constant() == 0) return place;
  const auto bytes = index.isInteger() ? ranks::product(index.number, stride) : std::nullopt;
  place.isVague |= !bytes || !index.steps.isTame() || !ir::Poly(stride.value_or(0)).isTame();
  if (place.isVague) return place;
  place.number += *bytes;
  if (!index.isFixed()) place.steps = place.steps + index.steps * *stride;
  return place;
}

Value Tracer::address(const ir::Expr& expr) {
  using ir::ExprKind;
  Value place;
  switch (expr.kind) {
    case ExprKind::Local: place = localAddress(expr.integer); break;
    case ExprKind::Global: place = shaped(globalAddress(expr), expr.type); break;
    case ExprKind::Deref: place = shaped(evaluate(expr.operands[0]), expr.type); break;
    case ExprKind::Member: {
      const ir::Expr& whole = expr.operands[0];
      const Value record = address(whole);
      place = offsetBy(record, expr.integer);
      // A record that is allocated by itself is no element.
      if (record.isPointer() && record.object->size == whole.type->size) place.isElement = false;
      if (isFortranArray(whole.type)) place.shape = record.shape;
      place = shaped(place, expr.type);
      break;
    }
    case ExprKind::Index: return addressOfElement(expr);
    case ExprKind::MpiConstant:
      if (mpi::constant(expr.integer).meaning >= mpi::Meaning::InPlace) return evaluate(expr);
      [[fallthrough]];
    default:
      place = shaped(allocate(expr.type->size, &expr), expr.type);
      initialise(place, expr.type, expr);
      return place;
  }
  if (&expr == watched_) {
    const bool isPointer = expr.type->kind == ir::TypeKind::Pointer || expr.type->kind == ir::TypeKind::Vector;
    const Value target = isPointer && place.isPointer() ? lookUp(place).value_or(Value()) : place;
    const auto rows = target.isPointer() && isPointer ? lookUp(target) : std::nullopt;
    if (target.isPointer())
      trace_.sightings.emplace_back(sectionAt(rows && rows->isPointer() ? *rows : target, 0).array, now());
  }
  return place;
}

Value Tracer::addressOfElement(const ir::Expr& expr) {
  const ir::Expr& base = expr.operands[0];
  if (isFortranArray(base.type)) return subscript(expr);
  if (isFortran(frame_->function->language)) return offsetBy(address(base), Value::unknown(), 1);
  const Value start = base.type->kind == ir::TypeKind::Array ? address(base) : evaluate(base);
  const Value index = evaluate(expr.operands[1]);
  return offsetBy(start, index, expr.operands.size() > 2 ? evaluate(expr.operands[2]).constant() : expr.type->size);
}

Value Tracer::subscript(const ir::Expr& expr) {
  const Value array = address(expr.operands[0]);
  if (!array.shape || array.shape->size() + 1 != expr.operands.size()) return offsetBy(array, Value::unknown(), 1);
  Value place = array;
  Shape part;
  for (size_t index = 0; index < array.shape->size(); ++index) {
    const Dimension& whole = (*array.shape)[index];
    const ir::Expr& operand = expr.operands[index + 1];
    Value first = Value::integer(whole.lower);
    if (operand.kind == ir::ExprKind::Section) {
      const auto isGiven = [&](size_t bound) { return operand.operands[bound].kind != ir::ExprKind::Absent; };
      if (isGiven(0)) first = evaluate(operand.operands[0]);
      const Value last = isGiven(1)     ? evaluate(operand.operands[1])
                         : whole.extent ? Value::integer(whole.lower + *whole.extent - 1)
                                        : Value();
      const int64_t step = isGiven(2) ? evaluate(operand.operands[2]).constant().value_or(0) : 1;
      Axis axis = whole.axis;
      if (isGiven(1))
        axis = {0, first.isShare() || last.isShare(), true, frame_->function, nullptr, &operand.operands[1]};
      if (isGiven(0)) axis.first = axis.function == frame_->function ? operand.operands.data() : nullptr;
      part.push_back({1, extentOf(first, last, step), ranks::product(whole.stride, step), axis});
    } else if (isFortranArray(operand.type)) {
      part.emplace_back();
      first = Value::unknown();
    } else {
      first = evaluate(operand);
    }
    first.number -= whole.lower;
    place = offsetBy(std::move(place), first, whole.stride);
  }
  if (!part.empty()) place.shape = std::make_shared<Shape>(std::move(part));
  return place;
}

Value Tracer::shaped(Value place, ir::Type type) {
  if (!isFortranArray(type) || !place.isPointer()) return place;
  place.isElement = true;
  if (place.shape && place.shape->size() == type->rank) return place;
  Shape shape(type->rank);
  std::optional<int64_t> stride = type->element->size;
  for (size_t index = 0; index < shape.size(); ++index) {
    if (!type->bounds.empty()) shape[index] = {type->bounds[index].lower, type->bounds[index].extent};
    shape[index].stride = std::exchange(stride, ranks::product(stride, shape[index].extent));
  }
  place.shape = std::make_shared<Shape>(std::move(shape));
  return place;
}

Value Tracer::elementAt(const Value& array) {
  if (!array.shape) return offsetBy(array, Value::unknown(), 1);
  Value place = array;
  for (size_t index = 0; index < array.shape->size(); ++index) {
    const Dimension& dimension = (*array.shape)[index];
    if (index == position_.size()) {
      Axis axis = dimension.axis;
      axis.count = dimension.extent.value_or(0);
      axis.isOpen = true;
      position_.push_back(axis.count > 0 ? open(axis) : Value::unknown());
    } else if (dimension.axis.isShare && !position_[index].isFixed()) {
      trace_.axes[position_[index].steps.atoms().front()].isShare = true;
    }
    place = offsetBy(std::move(place), position_[index], dimension.stride);
  }
  return place;
}

Shape Tracer::shapeFrom(std::span<const ir::Expr> sections, int64_t elementSize, const Shape* actual) {
  Shape shape;
  std::optional<int64_t> stride = elementSize;
  for (const ir::Expr& section : sections) {
    const bool isRange = section.kind == ir::ExprKind::Section;
    const ir::Expr& upper = isRange ? section.operands[1] : section;
    const bool hasLower = isRange && section.operands[0].kind != ir::ExprKind::Absent;
    const Value first = hasLower ? evaluate(section.operands[0]) : Value::integer(1);
    Dimension dimension;
    if (upper.kind == ir::ExprKind::Absent) {
      if (actual && actual->size() == sections.size()) dimension = (*actual)[shape.size()];
    } else {
      const Value last = upper.kind == ir::ExprKind::Unknown ? Value() : evaluate(upper);
      dimension = {1, extentOf(first, last, 1), stride, {.isShare = first.isShare() || last.isShare()}};
      stride = ranks::product(stride, dimension.extent);
    }
    dimension.lower = first.number;
    if (!first.constant()) dimension.stride.reset();
    shape.push_back(dimension);
  }
  return shape;
}

Value Tracer::localAddress(int64_t index) {
  if (frame_->locals[index].isPointer()) return frame_->locals[index];
  const ir::Variable& variable = frame_->function->locals[index];
  std::optional<int64_t> size = variable.type->size;
  Shape shape;
  if (variable.type->kind == ir::TypeKind::Array && !variable.dimensions.empty()) {
    ir::Type element = variable.type;
    for (size_t level = 0; level < variable.dimensions.size() && element->kind == ir::TypeKind::Array; ++level)
      element = element->element;
    shape = shapeFrom(variable.dimensions, element->size, nullptr);
    size = ranks::product(shape.back().extent, shape.back().stride);
  }
  Value place = allocate(size, &variable);
  if (!shape.empty()) place.shape = std::make_shared<Shape>(std::move(shape));
  if (variable.isVolatile && isFortran(frame_->function->language)) place.isVague = true;
  frame_->locals[index] = place = shaped(place, variable.type);
  if (isFortran(frame_->function->language)) initialiseDefaults(place, variable.type);
  return place;
}

Value Tracer::globalAddress(const ir::Expr& expr) {
  const auto [entry, isNew] = globals_.try_emplace(expr.name);
  Value& place = entry->second;
  if (!isNew) return place;
  const ir::Global* global = program_.global(expr.name);
  place = allocate(global ? global->type->size : 0, global);
  place.isVague = !global || global->isVolatile;
  if (!global) return place;
  place.object->isZeroed = true;
  // Its initialiser ran before anything was repeated.
  const int repeats = std::exchange(repeats_, 0);
  initialiseDefaults(place, global->type);
  initialise(shaped(place, global->type), global->type, global->initialiser);
  repeats_ = repeats;
  return place;
}

void Tracer::initialise(const Value& place, ir::Type type, const ir::Expr& initialiser) {
  using ir::ExprKind;
  if (initialiser.kind == ExprKind::Absent || !place.isPointer()) return;
  if (initialiser.kind == ExprKind::Construct) return void(call(initialiser, &place));
  if (initialiser.kind != ExprKind::List) {
    if (isFortranArray(type)) {
      // Only the type of the target counts here.
      return isFortranArray(initialiser.type) ? assignArray(initialiser, place, initialiser)
                                              : blur(*place.object, {.isVague = true});
    }
    return store(place, type, converted(evaluate(initialiser), type), initialiser);
  }
  const std::vector<ir::Expr>& parts = initialiser.operands;
  if (!isAggregate(type))
    return parts.empty() ? setCell(place, type->size, Value::integer(0)) : initialise(place, type, parts[0]);
  const ir::Record* record = type->kind == ir::TypeKind::Record ? program_.record(type->name) : nullptr;
  if (place.object->size == type->size) place.object->isZeroed = true;
  Value elements = place;
  if (type->kind == ir::TypeKind::Vector) {
    resizeVector(place, type->element, Value::integer(std::ssize(parts)), Value::integer(0), initialiser);
    elements = lookUp(place).value_or(Value());
  }
  for (size_t index = 0; index < parts.size(); ++index) {
    if (record && index < record->fields.size()) {
      initialise(offsetBy(place, record->fields[index].offset), record->fields[index].type, parts[index]);
    } else if (isFortranArray(parts[index].type) || parts[index].kind == ExprKind::Unknown) {
      return blur(*place.object, {.isVague = true});
    } else if (type->kind != ir::TypeKind::Record) {
      initialise(offsetBy(elements, Value::integer(index), type->element->size), type->element, parts[index]);
    }
  }
}

void Tracer::initialiseDefaults(const Value& place, ir::Type type) {
  const ir::Record* record = type->kind == ir::TypeKind::Record ? program_.record(type->name) : nullptr;
  if (!record) return;
  for (const ir::Field& field : record->fields) {
    const Value part = shaped(offsetBy(place, field.offset), field.type);
    if (field.type != type) initialiseDefaults(part, field.type);
    initialise(part, field.type, field.initialiser);
  }
}

}  // namespace mpils::fields
