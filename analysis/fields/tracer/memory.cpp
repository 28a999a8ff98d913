// Loads and stores. Those of elements become reads and events, and integers and pointers are also kept.
#include <algorithm>
#include <ranges>

#include "analysis/base/hash.h"
#include "analysis/fields/tracer/tracer.h"

namespace mpils::fields {

Value Tracer::allocate(std::optional<int64_t> bytes, const void* origin) {
  Object& object = objects_.emplace_back();
  object.size = std::max<int64_t>(bytes.value_or(0), 0);
  object.lineage = mix(frame_ ? frame_->path : 0, reinterpret_cast<uintptr_t>(origin));
  return {.kind = Value::Kind::Pointer, .object = &object};
}

Section Tracer::sectionAt(const Value& place, int64_t width) {
  Object& object = *place.object;
  if (!object.array) {
    object.array = trace_.arrays.size();
    trace_.arrays.push_back({.lineage = object.lineage, .size = object.size, .isZeroed = object.isZeroed});
  }
  return {*object.array, place.number, place.steps, width, place.isVague};
}

Event& Tracer::record(Event::Kind kind, const ir::Expr& expr, Section section) {
  Event& event = trace_.events.emplace_back(Event{.kind = kind,
                                                  .site = siteOf(expr),
                                                  .section = std::move(section),
                                                  .call = frame_->call,
                                                  .repetition = repetition_,
                                                  .pass = pass_,
                                                  .isRepeated = repeats_ > 0,
                                                  .isForced = isForced_});
  if (!event.isStore()) return event;
  Array& array = trace_.arrays[event.section.array];
  array.writes.push_back(now() - 1);
  const auto [low, high] = event.section.bounds(trace_.axes);
  array.isLost |= !event.section.isVague && !isUncertain_ && (low < 0 || (array.size > 0 && high > array.size));
  return event;
}

void Tracer::escape(const Value& value, const ir::Expr& expr) {
  if (value.sources && !value.sources->ingredients.empty())
    record(Event::Kind::Escape, expr).ingredients = value.sources->ingredients;
}

/// What a loop left in a variable is what its last pass did.
Value Tracer::settled(Value value) const {
  const auto isClosed = [&](const ir::Poly::Term& term) { return !trace_.axes[term.factors[0]].isOpen; };
  for (const ir::Atom axis : value.isFixed() ? std::vector<ir::Atom>() : value.steps.atoms()) {
    if (trace_.axes[axis].isOpen) continue;
    value.number += value.steps.coefficientOf(axis) * (trace_.axes[axis].count - 1);
    value.steps = value.steps.with(axis, 0);
  }
  const auto isOver = [&](const Read& read) { return std::ranges::any_of(read.section.steps.terms(), isClosed); };
  if (value.sources && std::ranges::any_of(value.sources->reads, isOver)) {
    value.sources = std::make_shared<Sources>(Sources{.ingredients = value.sources->ingredients});
    value.isCopy = false;
  }
  return value;
}

std::optional<Value> Tracer::storedAt(const Object& object, int64_t offset) const {
  if (const auto cell = object.cells.find(offset); cell != object.cells.end()) return settled(cell->second.value);
  for (const Object::Table& table : std::views::reverse(object.tables)) {
    const std::optional<Point> point = table.section.find(offset, trace_.axes);
    if (!point) continue;
    Value value = table.value;
    value.number += valueAt(value.steps, *point);
    value.steps = 0;
    return value;
  }
  return std::nullopt;
}

/// Along an axis, the first two entries and the last tell whether a table is linear.
std::optional<Value> Tracer::lookUp(const Value& place) const {
  std::optional<Value> value = place.isVague ? std::nullopt : storedAt(*place.object, place.number);
  for (const ir::Poly::Term& term : value ? std::span(place.steps.terms()) : std::span<const ir::Poly::Term>()) {
    const auto entry = [&](int64_t index) {
      return storedAt(*place.object, place.number + term.coefficient * index).value_or(Value());
    };
    const int64_t last = trace_.axes[term.factors[0]].count - 1;
    const Value second = entry(1), final = entry(last);
    const int64_t step = second.number - value->number;
    const bool isAlike = second.kind == value->kind && final.kind == value->kind && second.object == value->object &&
                         final.object == value->object;
    if (!isAlike || !ir::Poly(step).isTame()) return Value::unknown();
    value->steps = value->steps + ir::Poly::of(term.factors[0]) * step;
    value->isVague |= final.number != value->number + step * last;
    if (value->isVague && !value->isPointer()) return Value::unknown();
  }
  return value;
}

Value Tracer::load(const Value& place, ir::Type type, const ir::Expr& expr) {
  if (!place.isPointer()) return Value::unknown();
  if (isFortranArray(type)) return load(elementAt(place), type->element, expr);
  if (isAggregate(type)) return place;
  const bool isReal = ir::isFloating(type);
  step(place.object->tables.size() / 8);
  std::optional<Value> value = isReal && place.isElement ? std::nullopt : lookUp(place);
  const Object& object = *place.object;
  const bool isZero = object.isZeroed && !isReal && !object.isBlurred && !place.isVague &&
                      (place.isFixed() || (object.cells.empty() && object.tables.empty()));
  if (!value) value = isZero ? Value::integer(0) : Value::unknown();
  if (!place.isElement || type->kind == ir::TypeKind::Pointer || (value->isInteger() && place.isFixed())) return *value;
  value->isCopy = value->varies = true;
  value->sources =
      std::make_shared<Sources>(Sources{{Read{sectionAt(place, type->size), now(), siteOf(expr), !isUncertain_}}});
  return *value;
}

void Tracer::blur(Object& object, const Section& section) {
  step(object.cells.size() / 8 + object.tables.size());
  object.isBlurred = true;
  if (section.isVague) object.tables.clear();
  if (!section.isVague && !object.tables.empty()) object.tables.push_back({section, Value::unknown()});
  for (auto cell = object.cells.begin(); cell != object.cells.end();) {
    const bool isHit = section.isVague ? cell->second.isElement && !cell->second.value.isPointer()
                                       : section.find(cell->first, trace_.axes).has_value();
    cell = isHit ? object.cells.erase(cell) : std::next(cell);
  }
}

void Tracer::setCell(const Value& place, int64_t width, const Value& value) {
  if (!place.isPointer()) return;
  Object& object = *place.object;
  if (place.isFixed() && !place.isVague) {
    object.cells[place.number] = {value, place.isElement, trace_.axes.size()};
    return;
  }
  const Section section{0, place.number, place.steps, width, place.isVague};
  blur(object, section);
  const bool isKnown = value.isPointer() || (value.isInteger() && !isUncertain_);
  if (!place.isVague && isKnown) object.tables.push_back({section, value});
}

void Tracer::store(const Value& place, ir::Type type, const Value& value, const ir::Expr& expr) {
  if (!place.isPointer()) {
    // It may be a ghost cell that is filled.
    if (value.isCopy && repetition_ != 0) throw Ending::GaveUp;
    return escape(value, expr);
  }
  if (isAggregate(type)) return copy(place, value, type->size, expr);
  if (!place.isElement || !ir::isFloating(type)) {
    // Either arm of a test in a sweep may have set it last.
    const bool isDoubtful =
        isUncertain_ && value.isInteger() && !place.isElement && lookUp(place).value_or(Value()).isInteger();
    setCell(place, type->size, isDoubtful ? mixOf(value, Value::unknown()) : value);
  }
  if (!place.isElement || type->kind == ir::TypeKind::Pointer) return;
  const bool varies = value.varies || value.fromRank || value.sources || !value.isFixed();
  const Event::Kind kind = value.isCopy ? Event::Kind::Copy : varies ? Event::Kind::Compute : Event::Kind::Constant;
  Event& event = record(kind, expr, sectionAt(place, type->size));
  if (!value.sources) return;
  event.reads = value.sources->reads;
  event.ingredients = value.sources->ingredients;
}

Value Tracer::duplicate(const Value& owner, const ir::Expr& expr) {
  Value start = owner;
  start.number = 0;
  start.steps = 0;
  Value twin = allocate(owner.object->size, &expr);
  // Copies that each pass makes afresh are one field.
  if (repetition_ != 0) twin.object->lineage = owner.object->lineage;
  twin.object->isZeroed = owner.object->isZeroed;
  twin.isElement = true;
  copy(twin, start, owner.object->size, expr);
  Value result = owner;
  result.object = twin.object;
  return result;
}

void Tracer::copy(const Value& to, const Value& from, std::optional<int64_t> bytes, const ir::Expr& expr) {
  step();
  if (!to.isPointer()) return;
  Section target{0, to.number, to.steps, bytes.value_or(0), to.isVague || bytes.value_or(0) <= 0};
  if (!from.isPointer()) return overwrite(to, expr, 0);
  // The two may be one object, so the source is read first.
  std::vector<std::pair<int64_t, Object::Cell>> cells;
  std::vector<Object::Table> tables;
  const auto isCopied = [&](int64_t offset) { return offset >= from.number && offset < from.number + target.width; };
  if (!from.isVague && from.isFixed()) {
    std::ranges::copy_if(from.object->cells, std::back_inserter(cells),
                         [&](auto& each) { return isCopied(each.first); });
    std::ranges::copy_if(from.object->tables, std::back_inserter(tables),
                         [&](auto& each) { return isCopied(each.section.start); });
  }
  step(cells.size() + tables.size());
  const bool staysZeroed = !to.object->isBlurred && from.object->isZeroed && !from.object->isBlurred;
  blur(*to.object, target);
  to.object->isBlurred = !staysZeroed;
  for (auto& [offset, cell] : cells) {
    Value place = offsetBy(to, offset - from.number);
    place.isElement = cell.isElement;
    setCell(place, 1, cell.value.isOwner ? duplicate(cell.value, expr) : cell.value);
  }
  for (Object::Table& table : tables) {
    table.section.start += to.number - from.number;
    if (table.value.isOwner) table.value = duplicate(table.value, expr);
    if (to.isFixed() && !to.isVague) to.object->tables.push_back(std::move(table));
  }
  if (!from.object->array && !to.object->array && !from.isElement) return;
  Read read{sectionAt(from, target.width), now(), siteOf(expr), !isUncertain_};
  target.array = sectionAt(to, 0).array;
  record(Event::Kind::Copy, expr, std::move(target)).reads = {std::move(read)};
}

/// Code that the tracer can't follow may have written it, and whatever it leads to.
void Tracer::overwrite(const Value& place, const ir::Expr& expr, int depth) {
  if (!place.isPointer()) return;
  Object& object = *place.object;
  Values further;
  for (const auto& [offset, cell] : object.cells) further.push_back(cell.value);
  for (const Object::Table& table : object.tables) further.push_back(table.value);
  step(further.size());
  for (const Value& each : depth > 0 ? further : Values()) overwrite(each, expr, depth - 1);
  if (!place.isElement) {
    const auto cell = object.cells.find(place.number);
    if (cell != object.cells.end()) escape(cell->second.value, expr);
    if (cell != object.cells.end() && !cell->second.value.isPointer()) cell->second.value = Value::unknown();
    if (!object.array) return;
  }
  Section section = sectionAt(place, 0);
  section.isVague = true;
  blur(object, section);
  record(Event::Kind::Compute, expr, std::move(section));
}

}  // namespace mpils::fields
