// The half of Memory that handles stores which may not happen, or whose address is vague.
#include "analysis/ranks/machine/cells.h"
#include "analysis/ranks/machine/memory.h"

namespace mpils::ranks {
namespace {

constexpr size_t mostStridedStores = 64;
/// Going through more than this for every store would cost far more than the step it is counted as.
constexpr size_t mostCellsVisited = 256;

using FewCells = boost::container::small_vector<Cell, 4>;

void addMerged(FewCells& cells, const Cell& cell) {
  Cell* last = cells.empty() ? nullptr : &cells.back();
  if (last && last->end == cell.begin && last->value.isOpaque() && cell.value.isOpaque()) {
    last->end = cell.end;
    last->value.taints |= cell.value.taints;
  } else {
    cells.push_back(cell);
  }
}

}  // namespace

Value Memory::joinAddresses(const Value& old, const Value& value) {
  Value result = old.with(value.taints);
  result.maybeNull |= value.maybeNull;
  result.isOneOfMany |= value.isOneOfMany;
  if (old.object == value.object) {
    if (old.bits == value.bits && value.stride == 0) return result;
    Value vague = result.vague(value.bits - old.bits).vague(value.stride ? value.stride : value.bits - old.bits);
    vague.detail = old.detail;
    return vague;
  }
  if (old.object->allocation && old.object->allocation == value.object->allocation) {
    result.isOneOfMany = true;
  } else if (value.object->serial < weakBefore || weakBefore == 0) {
    old.object->isWild = value.object->isWild = true;
  } else {
    old.object->isWild = true;
  }
  old.object->size = unknownSize;
  return result;
}

Value Memory::join(const Value& old, const Value& value) {
  // Reading what may be undefined would be the program's fault, so the store is taken to have happened.
  if (old.isUndefined() || (old.isAddress() && !isLive(old))) return value;
  if (value.isUndefined() || (value.isOption && old.isNumber())) return old;
  if (sameValue(old, value)) return old.with(value.taints & ~taint::control);
  Value result;
  if (isLive(old) && isLive(value)) {
    result = joinAddresses(old, value);
  } else if ((isLive(old) && value.is(0)) || (isLive(value) && old.is(0))) {
    result = (isLive(old) ? old : value).with(old.taints | value.taints);
    result.maybeNull = true;
  } else {
    escapeHandle(old);
    escapeHandle(value);
    if (isLive(old)) old.object->isWild = true;
    if (isLive(value)) value.object->isWild = true;
    result = derive(old, value, 0);
  }
  if (!old.isOpaque() && !sameValue(old, result)) ++losses_;
  return result;
}

void Memory::fillWeakly(Object& object, Cell run, bool isVague) {
  FewCells joined;
  int64_t covered = run.begin;
  const auto fillGap = [&](int64_t end) {
    if (covered >= end || run.value.isUndefined()) return;
    const bool isKnown = object.stridedStores.empty() && !(isVague && mayBeCreatedHandle(run.value));
    addMerged(joined,
              clipped({run.begin, run.end, run.width, isKnown ? run.value : derive(run.value, 0)}, covered, end));
  };
  for (const Cell& cell : cellsWithin(object, run.begin, run.end)) {
    Cell part = clipped(cell, run.begin, run.end);
    fillGap(part.begin);
    covered = part.end;
    const bool isSameSlot = part.width == run.width || isUniform(part.value);
    if (part.value.isAddress() && isVague && !run.value.isAddress()) {
      // A vague store of a number is not meant for the pointers that lie around it.
    } else if (isSameSlot && !(isVague && part.value.isAddress())) {
      if (isUniform(part.value)) part.width = run.width;
      part.value = join(part.value, run.value);
    } else if (!part.value.isAddress()) {
      part.value = join(part.value, derive(run.value, 0));
    } else if (run.value.isAddress() && part.value.object->allocation == run.value.object->allocation) {
      part.value.isOneOfMany = true;
    }
    addMerged(joined, part);
  }
  fillGap(run.end);
  replaceCells(object, run.begin, run.end, {joined.data(), joined.size()});
}

void Memory::fillVague(Object& object, const Value& address, int64_t bytes, int64_t width, const Value& value) {
  Value anchor = address;
  anchor.object = &object;
  const auto [begin, end] = possibleRange(anchor, bytes);
  escapeHandle(value);
  if (begin >= end || object.isWild) return;
  const bool isCrowded = firstCellAfter(object, end) - firstCellAfter(object, begin) > mostCellsVisited;
  Value stored = value.with(address.taints & taint::control);
  object.taints |= stored.taints;
  if (stored.isAddress()) stored.isOneOfMany = true;
  const int64_t stride = address.stride;
  if (bytes == unknownSize || stride <= bytes) {
    const int64_t aligned = (address.bits - begin) % width == 0 ? begin : begin + (address.bits - begin) % width;
    if (aligned >= 0 && aligned < end)
      fillWeakly(object, {aligned, end, width, isCrowded ? derive(stored, 0) : stored}, true);
    object.isWild = isCrowded && firstCellAfter(object, end) - firstCellAfter(object, begin) > mostCellsVisited;
    return;
  }
  const bool isKnownStore = std::ranges::any_of(object.stridedStores, [&](const StridedStore& store) {
    return store.begin == begin && store.end == end && store.stride == stride && store.width == bytes;
  });
  if (isKnownStore && isCrowded) return;
  for (size_t index = firstCellAfter(object, begin); index < object.cells.size(); ++index) {
    Cell& cell = object.cells[index];
    if (cell.begin >= end) break;
    const bool isHit = cell.begin >= begin && (cell.begin - begin) % stride < bytes;
    if (isHit && cell.end - cell.begin <= std::max(cell.width, width)) cell.value = join(cell.value, stored);
  }
  if (isKnownStore) return;
  ++losses_;
  if (object.stridedStores.size() == mostStridedStores) object.stridedStores = {{0, endless, 1, 1}};
  object.stridedStores.push_back({begin, end, stride, bytes});
}

void Memory::forget(const Value& address, int64_t bytes, const Value& opaque) {
  if (!isLive(address) || !address.isExactAddress()) {
    fill(address, bytes, 1, opaque);
    return;
  }
  Object& object = *address.object;
  object.taints |= opaque.taints;
  const auto [begin, end] = possibleRange(address, bytes);
  if (begin >= end) return;
  Contents cells;
  int64_t covered = begin;
  for (const Cell& cell : cellsWithin(object, begin, end)) {
    escapeHandle(cell.value);
    if (!cell.value.isAddress() && cell.value.kind != ValueKind::Function) {
      losses_ += object.serial < weakBefore && !cell.value.isOpaque() ? 1 : 0;
      continue;
    }
    const Cell pointer = clipped(cell, begin, end);
    if (covered < pointer.begin) cells.push_back({covered, pointer.begin, 1, opaque});
    cells.push_back(pointer);
    covered = pointer.end;
  }
  if (covered < end) cells.push_back({covered, end, 1, opaque});
  replaceCells(object, begin, end, cells);
}

void Memory::forgetReachable(const Value& address, int64_t bytes, const Value& opaque, int depth) {
  if (!isLive(address)) return;
  forget(address, bytes, opaque);
  if (depth == 0) return;
  const auto [begin, end] = possibleRange(address, bytes);
  const auto within = cellsWithin(*address.object, begin, end);
  for (const Cell& cell : Contents(within.begin(), within.end())) {
    if (!isLive(cell.value) || cell.value.object == address.object) continue;
    if (cell.value.isOwner) cell.value.object->size = unknownSize;
    forgetReachable(cell.value, unknownSize, opaque, depth - 1);
  }
}

void Memory::forgetExposed(const Value& opaque) {
  for (Object& object : objects_) {
    if (!object.isLive || !object.isExposed) continue;
    forget({.kind = ValueKind::Pointer, .generation = object.generation, .object = &object}, unknownSize, opaque);
  }
}

}  // namespace mpils::ranks
