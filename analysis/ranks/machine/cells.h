// Editing an object's sorted runs, for the two halves of Memory.
#pragma once

#include <algorithm>
#include <span>

#include "analysis/ranks/machine/memory.h"

namespace mpils::ranks {

/// The index of the first cell that ends after `offset`.
inline size_t firstCellAfter(const Object& object, int64_t offset) {
  const auto found = std::ranges::partition_point(object.cells, [&](const Cell& cell) { return cell.end <= offset; });
  return found - object.cells.begin();
}

inline std::span<const Cell> cellsWithin(const Object& object, int64_t begin, int64_t end) {
  const size_t first = firstCellAfter(object, begin);
  size_t last = first;
  while (last < object.cells.size() && object.cells[last].begin < end) ++last;
  return {object.cells.data() + first, last - first};
}

/// The value that fills exactly those bytes by itself, or null.
inline Value* storedAt(Object& object, int64_t offset, int64_t width) {
  const size_t index = object.cells.size() == 1 ? 0 : firstCellAfter(object, offset);
  if (index == object.cells.size() || object.isWild) return nullptr;
  Cell& cell = object.cells[index];
  return cell.begin == offset && cell.end == offset + width && cell.width == width ? &cell.value : nullptr;
}

inline bool isUniform(const Value& value) { return value.isOpaque() || (value.isNumber() && value.bits == 0); }

/// The part of `cell` within the bounds. A value that is cut in two becomes unknown.
inline Cell clipped(const Cell& cell, int64_t begin, int64_t end) {
  Cell part{std::max(cell.begin, begin), std::min(cell.end, end), cell.width, cell.value};
  if (isUniform(cell.value)) return part;
  if ((part.begin - cell.begin) % cell.width != 0 || (part.end - cell.begin) % cell.width != 0)
    part.value = derive(cell.value, part.begin - cell.begin);
  return part;
}

inline void replaceCells(Object& object, int64_t begin, int64_t end, std::span<const Cell> cells) {
  const auto old = cellsWithin(object, begin, end);
  const auto first = old.data() - object.cells.data();
  if (old.size() == 1 && cells.size() == 1 && old[0].begin >= begin && old[0].end <= end) {
    object.cells[first] = cells[0];
    return;
  }
  boost::container::small_vector<Cell, 3> fresh;
  if (!old.empty() && old.front().begin < begin) fresh.push_back(clipped(old.front(), -endless, begin));
  for (const Cell& cell : cells) fresh.push_back(cell);
  if (!old.empty() && old.back().end > end) fresh.push_back(clipped(old.back(), end, endless));
  const auto common = static_cast<ptrdiff_t>(std::min(old.size(), fresh.size()));
  const auto removed = static_cast<ptrdiff_t>(old.size());
  const auto at = std::copy_n(fresh.begin(), common, object.cells.begin() + first);
  if (removed > common) {
    object.cells.erase(at, at + (removed - common));
  } else {
    object.cells.insert(at, fresh.begin() + common, fresh.end());
  }
}

inline int64_t endOf(const Object& object) { return object.size == unknownSize ? endless : object.size; }

/// The bytes that an access of `bytes` at a vague or exact address may touch.
inline std::pair<int64_t, int64_t> possibleRange(const Value& address, int64_t bytes) {
  const int64_t limit = endOf(*address.object);
  if (address.stride != 0 && address.reach == 0) {
    return {(address.bits % address.stride + address.stride) % address.stride, limit};
  }
  const int64_t end =
      bytes == unknownSize ? limit : address.bits + bytes + (address.stride ? address.reach - 1 : int64_t{0});
  return {std::max<int64_t>(address.bits, 0), std::min(end, limit)};
}

}  // namespace mpils::ranks
