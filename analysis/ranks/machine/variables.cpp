// Creating, initialising, reading, writing and releasing variables and temporaries.
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/cells.h"
#include "analysis/ranks/machine/extent.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

bool isAggregate(ir::Type type) {
  return type->kind == TypeKind::Array || type->kind == TypeKind::Record || type->kind == TypeKind::Vector ||
         type->kind == TypeKind::Status;
}

int64_t sizeOf(ir::Type type) { return type->size > 0 ? type->size : unknownSize; }

}  // namespace

void Process::touch(const Value& place, int64_t bytes, bool isWrite, const Expr& expr) {
  if (!place.isExactAddress() || place.object->watchers == 0 || isSpeculating() || bytes <= 0 || !isLive(place)) return;
  host_.accessed(*this, {siteOf(expr), place, bytes, isWrite});
}

Value Process::load(const Value& place, ir::Type type, const Expr& expr) {
  if (isAggregate(type)) {
    if (isFortranArray(type)) touch(place, leadingBytes(shapes_, place, type->element->size), false, expr);
    return place.isAddress() ? place.as(ValueKind::Aggregate) : derive(place, 0);
  }
  if (type->kind == TypeKind::Function) return place;
  int64_t width = type->size;
  if (place.isAddress()) {
    if (place.object->watchers > 0) touch(place, width, false, expr);
    // A string of assumed length, or a variable whose declaration is missing, is as long as what it holds.
    if (width == 0 && place.isExactAddress() && isLive(place)) {
      const auto cells = cellsWithin(*place.object, place.bits, place.bits + 1);
      if (!cells.empty() && cells[0].begin == place.bits) width = cells[0].width;
    }
  }
  const Value value = memory_.load(place, width, type->kind);
  if (madeUp_ && value.isOpaque()) return makeUp(place, type, expr, value);
  if (!value.isUndefined()) return value;
  if (type->kind == TypeKind::Pointer && isFortran()) return Value::integer(0);
  const bool isTrusted = !memory_.hasStrayStores || place.object->storage == Storage::Stack;
  return isTrusted ? value : derive(value, identityOf(place));
}

void Process::store(const Value& place, ir::Type type, const Value& value, const Expr& expr) {
  if (place.isAddress() && place.object->watchers > 0) touch(place, type->size, true, expr);
  const Taints taints = storeTaints() | (place.taints & taint::control);
  if (value.kind == ValueKind::Aggregate) {
    memory_.copy(place, value, sizeOf(type), taints);
    step(type->size / 64);
  } else if (isAggregate(type)) {
    memory_.fill(place, sizeOf(type), 1, value.isUndefined() ? value : derive(value, 0).with(taints));
  } else if (type->size == 0 && isLive(place) && place.object->storage == Storage::Temporary) {
    memory_.store(place, place.object->size, value.with(taints));
  } else {
    memory_.store(place, type->size, value, taints);
  }
}

void Process::initialise(const Value& place, ir::Type type, const Expr& initialiser) {
  const bool isText = initialiser.kind == ExprKind::String && !isFortran();
  if (initialiser.kind == ExprKind::Construct) {
    construct(place, initialiser);
  } else if (initialiser.kind == ExprKind::List && !isFortranArray(type)) {
    initialiseList(place, type, initialiser);
  } else if (isFortranArray(type)) {
    assignArray(shaped(place, type), type, evaluate(initialiser), initialiser.type);
  } else if (isText && (type->kind == TypeKind::Array || type->kind == TypeKind::Vector)) {
    const auto length = static_cast<int64_t>(initialiser.name.str().size());
    Value characters = place;
    if (type->kind == TypeKind::Vector) {
      memory_.fill(place, type->size, 8, Value::integer(0));
      resizeVector(place, type, Value::integer(length), Value::integer(0), initialiser);
      characters = memory_.load(place, 8, TypeKind::Pointer);
    } else {
      memory_.fill(place, sizeOf(type), 1, Value::integer(0));
    }
    if (length > 0) memory_.store(characters, length, Value::named(ValueKind::Text, initialiser.name));
  } else {
    store(place, type, convert(evaluate(initialiser), type), initialiser);
  }
}

void Process::initialiseList(const Value& place, ir::Type type, const Expr& list) {
  const ir::Record* record = type->kind == TypeKind::Record ? program_.code().record(type->name) : nullptr;
  const bool hasElements = type->kind == TypeKind::Array || type->kind == TypeKind::Vector;
  if (!isAggregate(type) && list.operands.size() == 1) {
    initialise(place, type, list.operands[0]);
    return;
  }
  if (!record && !hasElements && !list.operands.empty()) {
    const Values values = evaluateAll(list.operands);
    memory_.fill(place, sizeOf(type), 1, summaryOf(list, {values.data(), values.size()}));
    return;
  }
  // Under speculation the zeroes would be joined with the elements that follow them.
  const bool isWeak = isLive(place) && place.object->serial < memory_.weakBefore;
  if (!isWeak || list.operands.empty()) memory_.fill(place, sizeOf(type), 1, Value::integer(0));
  Value elements = place;
  if (type->kind == TypeKind::Vector) {
    resizeVector(place, type, Value::integer(std::ssize(list.operands)), Value::integer(0), list);
    elements = memory_.load(place, 8, TypeKind::Pointer);
  }
  for (size_t index = 0; index < list.operands.size(); ++index) {
    const Expr& operand = list.operands[index];
    if (operand.kind == ExprKind::Absent) continue;
    if (hasElements) {
      initialise(elements.plus(static_cast<int64_t>(index) * type->element->size), type->element, operand);
    } else if (index < record->fields.size()) {
      initialise(place.plus(record->fields[index].offset), record->fields[index].type, operand);
    }
  }
}

void Process::initialiseDefaults(const Value& place, ir::Type type) {
  constexpr int64_t mostElements = 128;
  if (isFortranArray(type) && type->element->kind == TypeKind::Record && place.isAddress()) {
    const auto offsets = shapes_[shaped(place, type).detail].offsets(mostElements);
    if (!offsets) initialiseDefaults(place.vague(type->element->size, type->size), type->element);
    for (const int64_t offset : offsets.value_or(std::vector<int64_t>())) {
      initialiseDefaults(place.plus(offset), type->element);
    }
  }
  const ir::Record* record = type->kind == TypeKind::Record ? program_.code().record(type->name) : nullptr;
  if (!record) return;
  step(record->fields.size() / 4);
  for (const ir::Field& field : record->fields) {
    if (field.initialiser.kind != ExprKind::Absent) {
      initialise(place.plus(field.offset), field.type, field.initialiser);
    } else if (field.type != type && field.type->size > 0) {
      initialiseDefaults(place.plus(field.offset), field.type);
    }
  }
}

Value Process::createLocal(const ir::Variable& variable) {
  const ir::Type type = variable.type;
  std::optional<int64_t> size = type->size > 0 ? std::optional(type->size) : std::nullopt;
  Shape shape;
  if (type->kind == TypeKind::Array && !variable.dimensions.empty()) {
    ir::Type element = type;
    for (size_t level = 0; level < variable.dimensions.size() && element->kind == TypeKind::Array; ++level) {
      element = element->element;
    }
    shape = shapeFrom(variable.dimensions, element->size, nullptr);
    size = element->size > 0 ? product(shape.elementCount(), element->size) : std::nullopt;
  }
  Value place = memory_.allocate(Storage::Stack, size.value_or(unknownSize), type);
  Object& object = *place.object;
  object.name = variable.name;
  object.sizeTaints = shape.taints;
  object.isWild = variable.isVolatile && isFortran();
  if (!isFortran()) return place;
  // Fortran's variables are made on first use, but have existed since the procedure began.
  object.serial = frame_->firstSerial;
  if (isFortranArray(type)) place.detail = shape.dimensions.empty() ? shapes_.of(type) : shapes_.add(shape);
  const uint64_t weakBefore = std::exchange(memory_.weakBefore, 0);
  initialiseDefaults(place, type);
  memory_.weakBefore = weakBefore;
  return place;
}

Value Process::localAddress(int64_t index) {
  if (frame_->locals[index].isUndefined()) frame_->locals[index] = createLocal(frame_->function->locals[index]);
  return frame_->locals[index];
}

Value Process::globalAddress(const Expr& expr) {
  if (const auto known = globals_.find(expr.name); known != globals_.end()) return known->second;
  if (const ir::Global* global = program_.code().global(expr.name)) return globalAddress(*global);
  const Value place = globals_[expr.name] = memory_.allocate(Storage::Static, unknownSize);
  const uint64_t weakBefore = std::exchange(memory_.weakBefore, 0);
  memory_.forget(place, unknownSize, Value::opaque(std::hash<Name>()(expr.name), taint::foreign));
  memory_.weakBefore = weakBefore;
  return place;
}

Value Process::globalAddress(const ir::Global& global) {
  if (const auto known = globals_.find(global.name); known != globals_.end()) return known->second;
  const Value place = globals_[global.name] = memory_.allocate(Storage::Static, sizeOf(global.type), global.type);
  place.object->name = global.displayName;
  place.object->isWild = global.isVolatile && isFortran();
  const bool isMadeUp = madeUp_ && !(global.isConstant && global.initialiser.kind != ExprKind::Absent);
  if (global.destructor.kind != ExprKind::Absent && !madeUp_) destructible_.push_back(&global);

  // It is made on first use, but its initialiser ran before anything was uncertain.
  const Weakness earlier{std::exchange(memory_.weakBefore, 0), std::exchange(weakTaints_, 0)};
  const Taints control = std::exchange(control_, 0);
  const bool wasSweeping = std::exchange(isSweeping_, false);
  if (isMadeUp) {
    memory_.forget(place, unknownSize, Value::opaque(global.name.stableHash(), 0));
  } else if (isFortran()) {
    initialiseDefaults(place, global.type);
  } else {
    memory_.fill(place, global.type->size > 0 ? global.type->size : endless, 1, Value::integer(0));
  }
  if (global.initialiser.kind != ExprKind::Absent && !isMadeUp) initialise(place, global.type, global.initialiser);
  control_ = control;
  isSweeping_ = wasSweeping;
  memory_.weakBefore = earlier.before;
  weakTaints_ = earlier.taints;
  return place;
}

Value Process::temporary(ir::Type type, int64_t size) {
  return temporaries_.emplace_back(memory_.allocate(Storage::Temporary, size, type));
}

Value Process::materialise(const Expr& expr) {
  if (expr.kind == ExprKind::String && expr.type->kind != TypeKind::Vector) {
    const auto [entry, isNew] = literals_.try_emplace(expr.name);
    if (isNew) {
      const auto length = std::max<int64_t>(std::ssize(expr.name.str()), isFortran() ? 1 : 0);
      entry->second = memory_.allocate(Storage::Static, length + 1);
      auto& cells = entry->second.object->cells;
      if (length > 0) cells.push_back({0, length, length, Value::named(ValueKind::Text, expr.name)});
      cells.push_back({length, length + 1, 1, Value::integer(0)});
    }
    return entry->second;
  }
  const bool isBuiltInPlace = expr.kind == ExprKind::Construct || expr.kind == ExprKind::String ||
                              (expr.kind == ExprKind::List && !isFortranArray(expr.type));
  if (isBuiltInPlace) {
    const Value place = temporary(expr.type, sizeOf(expr.type));
    initialise(place, expr.type, expr);
    return place;
  }
  const Value value = evaluate(expr);
  if (value.kind == ValueKind::Aggregate) return value.as(ValueKind::Pointer);
  if (isAggregate(expr.type)) {
    const Value place = temporary(expr.type, sizeOf(expr.type));
    memory_.forget(place, unknownSize, derive(value, 0));
    return place;
  }
  const Value place = temporary(expr.type, expr.type->size > 0 ? expr.type->size : 8);
  memory_.store(place, place.object->size, value);
  return place;
}

void Process::releaseTemporaries(size_t first) {
  for (; temporaries_.size() > first; temporaries_.pop_back()) {
    // A pending operation may keep a temporary's address where the compiler passes a constant's, so it stays.
    if (isLive(temporaries_.back()) && temporaries_.back().object->watchers == 0) {
      memory_.release(*temporaries_.back().object);
    }
  }
}

void Process::release(const Value& place, const Expr* expr) {
  Object& object = *place.object;
  if (object.type->kind == TypeKind::Vector && !object.cells.empty()) {
    const Value elements = object.cells[0].value;
    if (elements.isOwner && isLive(elements) && !elements.object->isExposed) release(elements, expr);
  }
  if (object.watchers > 0 && !isSpeculating()) host_.released(*this, {frame_->function, expr}, object);
  memory_.release(object);
}

std::optional<std::string> Process::textAt(const Value& value) {
  if (value.kind == ValueKind::Text) return value.asName().str();
  if (!isLive(value) || !value.isExactAddress() || value.object->isWild) return std::nullopt;
  const auto cells = cellsWithin(*value.object, value.bits, endless);
  if (!isFortran() && memory_.load(value, 1).is(0)) return "";
  if (cells.empty() || cells[0].begin != value.bits || cells[0].value.kind != ValueKind::Text) return std::nullopt;
  const bool isTerminated = cells.size() == 1 || (cells[1].begin == cells[0].end && cells[1].value.is(0));
  return isTerminated || isFortran() ? std::optional(cells[0].value.asName().str()) : std::nullopt;
}

}  // namespace mpils::ranks
