#include "analysis/ranks/machine/memory.h"

#include "analysis/ranks/machine/cells.h"

namespace mpils::ranks {
namespace {

bool mayBeOverwritten(const Object& object, int64_t offset, int64_t width) {
  return std::ranges::any_of(object.stridedStores, [&](const StridedStore& store) {
    if (offset + width <= store.begin || offset >= store.end) return false;
    const int64_t phase = (offset - store.begin + store.stride) % store.stride;
    return phase < store.width || phase + width > store.stride;
  });
}

Value reinterpreted(const Value& value, ir::TypeKind kind) {
  const bool wantsReal = kind == ir::TypeKind::Real;
  if (!value.isNumber() || wantsReal == (value.kind == ValueKind::Real)) return value;
  if (value.bits != 0) return derive(value, wantsReal);
  return value.as(wantsReal ? ValueKind::Real : ValueKind::Integer);
}

Value readCell(const Cell& cell, int64_t offset, int64_t width, ir::TypeKind kind) {
  const Value& value = cell.value;
  const int64_t within = offset - cell.begin;
  if (cell.end - cell.begin == width && (cell.width == width || isUniform(value))) return reinterpreted(value, kind);
  if (value.isOpaque()) return derive(value, offset);
  if (isUniform(value) || (cell.width == width && within % width == 0)) return reinterpreted(value, kind);
  if (value.kind != ValueKind::Text || width != 1) return derive(value, within);
  const std::string& text = value.asName().str();
  const auto index = static_cast<size_t>(within % cell.width);
  return index < text.size() ? Value::integer(text[index], value.taints) : derive(value, within);
}

}  // namespace

Value Memory::allocate(Storage storage, int64_t size, ir::Type type, const ir::Expr* allocation) {
  const bool isShortLived = storage == Storage::Stack || storage == Storage::Temporary;
  Object* object = nullptr;
  if (isShortLived && !unused_.empty()) {
    object = unused_.back();
    unused_.pop_back();
    ++object->generation;
  } else {
    object = &objects_.emplace_back();
  }
  object->storage = storage;
  object->isLive = true;
  object->isWild = object->isExposed = false;
  object->taints = object->sizeTaints = 0;
  object->serial = storage == Storage::Static ? 0 : ++serial_;
  object->size = size < 0 || size >= endless ? unknownSize : size;
  object->type = type;
  object->name = {};
  object->allocation = allocation;
  if (allocation) byAllocation_[allocation].push_back(object);
  return {.kind = ValueKind::Pointer, .generation = object->generation, .object = object};
}

void Memory::release(Object& object) {
  object.isLive = false;
  object.cells.clear();
  object.stridedStores.clear();
  // A watched object keeps its slot, so that whoever watches can still name it.
  if (object.storage != Storage::Heap && object.watchers == 0) unused_.push_back(&object);
}

Value Memory::load(const Value& address, int64_t width, ir::TypeKind kind) const {
  if (!isLive(address)) return derive(address, width).with(address.isOpaque() ? 0 : taint::ranked);
  const Object& object = *address.object;
  const int64_t offset = address.bits;
  if (!address.isExactAddress() || object.isWild || width <= 0) return loadVague(address, width, kind);
  const size_t index = object.cells.size() == 1 && object.cells[0].end > offset ? 0 : firstCellAfter(object, offset);
  const Cell* cell = index < object.cells.size() ? &object.cells[index] : nullptr;
  const bool isSingle = cell && cell->begin == offset && cell->end == offset + width;
  if (!isSingle && mayBeOverwritten(object, offset, width)) return derive(digest(address), offset);
  if (!cell || cell->begin >= offset + width) {
    return offset < 0 || offset + width > endOf(object) ? derive(Value(), offset) : Value();
  }
  if (cell->begin > offset || cell->end < offset + width) return derive(digest(address), offset);
  return readCell(*cell, offset, width, kind).with(address.taints);
}

Value Memory::loadVague(const Value& address, int64_t width, ir::TypeKind kind) const {
  const Object& object = *address.object;
  const Value unknown = derive(digest(address), address.bits);
  if (object.isWild || width <= 0) return unknown;
  const auto [begin, end] = possibleRange(address, width);
  if (kind == ir::TypeKind::Pointer) {
    for (const Cell& cell :
         std::span(object.cells.data(), object.cells.size()).subspan(firstCellAfter(object, begin))) {
      if (cell.begin >= end) break;
      const bool isCandidate = address.stride == 0 || (cell.begin - begin) % address.stride == 0;
      if (isCandidate && cell.value.kind == ValueKind::Function) {
        Value any = cell.value;
        any.isOneOfMany = true;
        return any;
      }
      if (!isCandidate || !isLive(cell.value)) continue;
      Value any = cell.value.vague(1).with(address.taints);
      any.isOneOfMany = any.maybeNull = true;
      return any;
    }
  }
  const size_t index = firstCellAfter(object, begin);
  if (index == object.cells.size()) return unknown;
  if (mayBeCreatedHandle(object.cells[index].value)) {
    for (const Cell& cell : cellsWithin(object, begin, end)) escapeHandle(cell.value);
  }
  const Cell& cell = object.cells[index];
  const bool isAllAlike =
      !address.isOneOfMany && object.stridedStores.empty() && cell.begin <= begin && cell.end >= end;
  return isAllAlike && cell.width == width && cell.value.isNumber() ? reinterpreted(cell.value, kind) : unknown;
}

Value Memory::digest(const Value& address) const {
  if (!isLive(address)) return derive(address, 0);
  const Object& object = *address.object;
  uint64_t identity = mix(object.cells.size(), address.bits);
  if (!object.cells.empty()) {
    const Cell& near = object.cells[std::min(firstCellAfter(object, address.bits), object.cells.size() - 1)];
    identity = mix(mix(identity, identityOf(near.value)), identityOf(object.cells.back().value));
  }
  return Value::opaque(identity, object.taints | address.taints | (object.isWild ? taint::ranked : 0));
}

void Memory::store(const Value& address, int64_t width, const Value& value, Taints taints) {
  // Most stores replace one value by another, or are the first to a variable.
  Value* slot = nullptr;
  if (address.isExactAddress() && isLive(address) && !value.isUndefined()) {
    Object& object = *address.object;
    const bool isFirst = object.cells.empty() && address.bits == 0 && width == object.size && width > 0;
    if (object.serial >= weakBefore)
      slot = isFirst ? &object.cells.emplace_back(Cell{0, width, width}).value : storedAt(object, address.bits, width);
  }
  if (!slot) return fill(address, width, width, value.with(taints));
  const Taints all = value.taints | taints;
  *slot = value;
  if (all != value.taints) slot->taints = all;
  address.object->taints |= all;
}

void Memory::fill(const Value& address, int64_t bytes, int64_t width, const Value& value) {
  if (!isLive(address)) {
    hasStrayStores |= address.isUnknown();
    escapeHandle(value);
    return;
  }
  Object& object = *address.object;
  object.taints |= value.taints;
  if (width <= 0) {
    fillVague(object, address, unknownSize, 1, derive(value, 0));
  } else if (address.isOneOfMany && object.allocation) {
    constexpr size_t mostFollowed = 16;
    std::vector<Object*>& siblings = byAllocation_[object.allocation];
    for (Object* sibling : siblings) {
      sibling->isWild |= siblings.size() > mostFollowed;
      if (sibling->isLive) fillVague(*sibling, address, bytes, width, value);
    }
    if (siblings.size() > mostFollowed) siblings.clear();
  } else if (address.stride != 0 || bytes == unknownSize) {
    fillVague(object, address, bytes, width, value);
  } else if (address.bits >= 0 && bytes > 0 && address.bits < endOf(object)) {
    const Cell run{address.bits, std::min(address.bits + bytes, endOf(object)), width, value};
    if (object.serial < weakBefore) {
      fillWeakly(object, run, false);
    } else {
      replaceCells(object, run.begin, run.end, std::span(&run, value.isUndefined() ? 0 : 1));
    }
  }
}

Contents Memory::read(const Value& address, int64_t bytes) const {
  if (!isLive(address) || !address.isExactAddress() || address.object->isWild) {
    return {{0, bytes, 1, digest(address)}};
  }
  const Object& object = *address.object;
  Contents contents;
  int64_t covered = 0;
  const auto closeGap = [&](int64_t end) {
    if (covered < end && !object.stridedStores.empty()) contents.push_back({covered, end, 1, digest(address)});
  };
  for (const Cell& cell : cellsWithin(object, address.bits, address.bits + bytes)) {
    Cell part = clipped(cell, address.bits, address.bits + bytes);
    const int64_t length = part.end - part.begin;
    if (cell.end - cell.begin > cell.width && mayBeOverwritten(object, part.begin, length))
      part.value = digest(address);
    // Reading it in place gives each element its own identity, which a copy must keep.
    if (cell.value.isOpaque() && length < cell.end - cell.begin) part.value = derive(cell.value, part.begin);
    part.begin -= address.bits;
    part.end -= address.bits;
    closeGap(part.begin);
    covered = part.end;
    contents.push_back(part);
  }
  closeGap(bytes);
  return contents;
}

void Memory::write(const Value& address, int64_t bytes, const Contents& contents, Taints taints) {
  if (!isLive(address) || !address.isExactAddress() || address.object->serial < weakBefore) {
    for (const Cell& cell : contents) {
      fill(address.plus(cell.begin), cell.end - cell.begin, cell.width, cell.value.with(taints));
    }
    return;
  }
  Object& object = *address.object;
  const int64_t end = std::min(address.bits + bytes, endOf(object));
  if (address.bits < 0 || end <= address.bits) return;
  Contents placed;
  for (Cell cell : contents) {
    cell.begin += address.bits;
    cell.end += address.bits;
    cell.value.taints |= taints;
    object.taints |= cell.value.taints;
    if (cell.begin < end) placed.push_back(clipped(cell, address.bits, end));
  }
  replaceCells(object, address.bits, end, placed);
}

void Memory::copy(const Value& to, const Value& from, int64_t bytes, Taints taints) {
  if (bytes == unknownSize) {
    forget(to, bytes, digest(from).with(taints));
    return;
  }
  Contents contents = read(from, bytes);
  for (Cell& cell : contents) {
    if (cell.value.isOwner && isLive(cell.value)) cell.value = duplicateOwned(cell.value);
  }
  write(to, bytes, contents, taints | from.taints);
}

Value Memory::duplicateOwned(const Value& owner) {
  Object& original = *owner.object;
  // It may be a move, after which pending operations still use the same elements.
  if (original.watchers > 0) {
    original.isExposed = true;
    return owner;
  }
  Value twin = allocate(Storage::Heap, original.size, original.type, original.allocation);
  twin.object->sizeTaints = original.sizeTaints;
  twin.object->isWild = original.isWild;
  // Cyclic owners would otherwise never end.
  original.isLive = false;
  Contents contents(original.cells.begin(), original.cells.end());
  for (Cell& cell : contents) {
    if (cell.value.isOwner && isLive(cell.value)) cell.value = duplicateOwned(cell.value);
  }
  original.isLive = true;
  write(twin, endOf(original), contents);
  twin.object->stridedStores = original.stridedStores;
  twin.isOwner = true;
  return twin;
}

void Memory::escapeHandle(const Value& value) const {
  if (mayBeCreatedHandle(value)) escapedHandles_.insert(value.bits);
}

std::unordered_set<int64_t> Memory::reachableHandles() const {
  std::unordered_set<int64_t> handles = escapedHandles_;
  for (const Object& object : objects_) {
    for (const Cell& cell : object.cells) {
      if (mayBeCreatedHandle(cell.value)) handles.insert(cell.value.bits);
    }
  }
  return handles;
}

}  // namespace mpils::ranks
