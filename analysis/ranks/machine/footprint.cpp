#include "analysis/ranks/machine/footprint.h"

#include <algorithm>
#include "analysis/ranks/machine/arithmetic.h"

namespace mpils::ranks {

bool Footprint::add(const flow::Region& region, Pieces& pieces) const {
  if (region.kind == flow::RegionKind::Global) {
    const ir::Global* global = program_.code().global(region.owner);
    if (global) pieces.push_back({addressOf_(*global), global->type->size > 0 ? global->type->size : unknownSize});
    return global != nullptr;
  }
  if (!region.parent) return false;
  if (region.parent->isParameter) {
    const uint32_t index = region.parent->local;
    if (index >= arguments_.size()) return true;
    const Value& argument = arguments_[index];
    if (region.kind == flow::RegionKind::Target) return addTarget(region, argument, pieces);
    return argument.isExactAddress() && addFields(region, {argument, region.parent->type->size}, pieces);
  }
  Pieces outer;
  return add(*region.parent, outer) && std::ranges::all_of(outer, [&](const Piece& piece) {
           if (region.kind == flow::RegionKind::Field) return addFields(region, piece, pieces);
           return forEachElement(piece, sizeof(void*), [&](const Value& place) {
             return addTarget(region, memory_.load(place, sizeof(void*), ir::TypeKind::Pointer), pieces);
           });
         });
}

bool Footprint::forEachElement(const Piece& piece, int64_t size, const std::function<bool(const Value&)>& visit) const {
  constexpr int64_t mostElements = 8;
  if (size <= 0 || piece.bytes == unknownSize || piece.bytes > mostElements * size) return false;
  for (int64_t offset = 0; offset + size <= piece.bytes; offset += size) {
    if (!visit(piece.start.plus(offset))) return false;
  }
  return true;
}

bool Footprint::addFields(const flow::Region& field, const Piece& records, Pieces& pieces) const {
  const ir::Type record = ir::innermostElement(field.parent->type);
  const auto addOne = [&](const Value& start) {
    if (record->kind == ir::TypeKind::Vector) {
      const Value elements = memory_.load(start, sizeof(void*), ir::TypeKind::Pointer);
      if (isLive(elements) && field.type != ir::Type()) pieces.push_back({elements.plus(0), elements.object->size});
      return !elements.isAddress() || elements.isExactAddress();
    }
    pieces.push_back({start.plus(field.offset), field.type->size});
    return field.type->size > 0;
  };
  if (field.parent->isCommonBlock) return addOne(records.start);
  if (records.bytes == record->size || !program_.holdsOnlyReals(record))
    return forEachElement(records, record->size, addOne);
  pieces.push_back(records);
  return true;
}

bool Footprint::addTarget(const flow::Region& target, const Value& pointer, Pieces& pieces) const {
  if (!isLive(pointer)) return true;
  if (pointer.isOneOfMany) return false;
  const Object& object = *pointer.object;
  const ir::Type element = ir::innermostElement(target.type);
  const ir::Type held = ir::innermostElement(object.type);
  const bool isOneThing = target.root->isFortran && target.type->rank == 0;
  // A pointer into an array may reach all of it.
  if (!(isOneThing && pointer.stride == 0) && (held == element || held == ir::Type() || ir::isFloating(held))) {
    const Value start{.kind = ValueKind::Pointer, .generation = pointer.generation, .object = pointer.object};
    pieces.push_back({start, object.size});
    return true;
  }
  if (pointer.stride != 0) return false;
  const Shape& shape = shapes_[pointer.detail];
  const bool isWholeArray = target.type->rank > 0 && !shape.dimensions.empty() && shape.isContiguous;
  std::optional<int64_t> bytes = isWholeArray ? product(shape.elementCount(), element->size) : std::nullopt;
  if (isOneThing || (target.type->kind == ir::TypeKind::Record && !program_.holdsOnlyReals(element)))
    bytes = element->size;
  if (bytes) pieces.push_back({pointer.plus(0), *bytes});
  return bytes.has_value();
}

}  // namespace mpils::ranks
