#include "analysis/ranks/world/datatype.h"

#include <algorithm>

#include "analysis/ranks/machine/arithmetic.h"

namespace mpils::ranks {
namespace {

using Blocks = std::optional<std::vector<Block>>;

constexpr size_t mostBlocks = 2048;

void addBlock(Blocks& blocks, const Block& block, bool hasOffsets) {
  if (!blocks || block.count == 0) return;
  Block* last = blocks->empty() ? nullptr : &blocks->back();
  if (last && last->basic == block.basic &&
      (!hasOffsets || last->offset + last->count * last->basic->bytes == block.offset)) {
    last->count += block.count;
  } else if (blocks->size() < mostBlocks) {
    blocks->push_back(block);
  } else {
    blocks.reset();
  }
}

Blocks repeatBlocks(const Blocks& blocks, int64_t count, int64_t stride, bool hasOffsets) {
  if (!blocks || blocks->empty()) return blocks;
  const Block& first = blocks->front();
  if (blocks->size() == 1 && (!hasOffsets || first.count * first.basic->bytes == stride)) {
    return std::vector<Block>{{first.basic, first.count * count, first.offset}};
  }
  Blocks result = std::vector<Block>();
  for (int64_t copy = 0; copy < count && result; ++copy) {
    for (const Block& block : *blocks)
      addBlock(result, {block.basic, block.count, block.offset + copy * stride}, hasOffsets);
  }
  return result;
}

ByteRange hull(const ByteRange& left, const ByteRange& right) {
  return {std::min(left.begin, right.begin), std::max(left.end, right.end)};
}

ByteRange shifted(const ByteRange& range, int64_t bytes) { return {range.begin + bytes, range.end + bytes}; }

bool isRaw(const Block& block) {
  using enum mpi::ElementClass;
  const mpi::ElementClass kind = block.basic->elementClass;
  return kind == Byte || kind == Packed || kind == Pair;
}

}  // namespace

bool overlap(const std::vector<ByteRange>& first, const std::vector<ByteRange>& second) {
  constexpr size_t mostComparisons = 1 << 16;
  if (first.size() * second.size() > mostComparisons) return false;
  return std::ranges::any_of(first, [&](const ByteRange& range) {
    return std::ranges::any_of(second, [&](const ByteRange& other) { return range.overlaps(other); });
  });
}

std::optional<int64_t> Datatype::extent() const {
  return bounds ? std::optional(bounds->nominal.end - bounds->nominal.begin) : std::nullopt;
}

const mpi::Constant* Datatype::soleElement() const {
  return signature && signature->size() == 1 ? signature->front().basic : nullptr;
}

const Datatype& predefinedType(const mpi::Constant& constant) {
  static const std::vector<Datatype> types = [] {
    std::vector<Datatype> all(mpi::constants().size());
    for (const mpi::Constant& each : mpi::constants()) {
      if (each.handle != mpi::HandleKind::Datatype || each.meaning != mpi::Meaning::Predefined) continue;
      all[each.id].predefined = &each;
      if (each.bytes == 0) continue;
      const std::vector<Block> one{{&each, 1, 0}};
      all[each.id] = {&each, one, one, Datatype::Bounds{{0, each.bytes}, {0, each.bytes}}, each.bytes};
    }
    return all;
  }();
  return types[constant.id];
}

const Datatype& unknownType() {
  static const Datatype unknown;
  return unknown;
}

Datatype emptyType() { return {nullptr, std::vector<Block>(), std::vector<Block>(), Datatype::Bounds(), 0}; }

Datatype repeated(const Datatype& type, std::optional<int64_t> count, std::optional<int64_t> stride) {
  if (count == 0) return emptyType();
  Datatype result{.isResized = type.isResized, .taints = type.taints};
  result.size = product(count, type.size);
  if (!count || *count < 0 || !result.size) return result;
  result.signature = repeatBlocks(type.signature, *count, 0, false);
  const auto distance = *count == 1 ? 0 : product(*count - 1, stride);
  if (!distance || !type.bounds) return result;
  result.layout = repeatBlocks(type.layout, *count, stride.value_or(0), true);
  result.bounds = {hull(type.bounds->nominal, shifted(type.bounds->nominal, *distance)),
                   hull(type.bounds->data, shifted(type.bounds->data, *distance))};
  return result;
}

void append(Datatype& whole, const Datatype& part, std::optional<int64_t> displacement) {
  if (part.size == 0 && !part.isResized) return;
  const bool isFirst = whole.size == 0 && !whole.isResized;
  whole.taints |= part.taints;
  whole.isResized |= part.isResized;
  whole.size = whole.size && part.size ? product(*whole.size + *part.size, 1) : std::nullopt;
  if (!part.signature) whole.signature.reset();
  for (const Block& block : part.signature.value_or(std::vector<Block>())) addBlock(whole.signature, block, false);
  if (!product(displacement, 1) || !part.bounds || !whole.bounds) {
    whole.layout.reset();
    whole.bounds.reset();
    return;
  }
  const Datatype::Bounds placed{shifted(part.bounds->nominal, *displacement),
                                shifted(part.bounds->data, *displacement)};
  whole.bounds =
      isFirst ? placed
              : Datatype::Bounds{hull(whole.bounds->nominal, placed.nominal), hull(whole.bounds->data, placed.data)};
  if (!part.layout) whole.layout.reset();
  for (const Block& block : part.layout.value_or(std::vector<Block>())) {
    addBlock(whole.layout, {block.basic, block.count, block.offset + *displacement}, true);
  }
}

void align(Datatype& type) {
  if (type.isResized || !type.bounds || !type.signature) return;
  int64_t alignment = 1;
  for (const Block& block : *type.signature) {
    const bool hasHalves =
        block.basic->elementClass == mpi::ElementClass::Complex || block.basic->elementClass == mpi::ElementClass::Pair;
    alignment = std::max<int64_t>(alignment, block.basic->bytes / (hasHalves ? 2 : 1));
  }
  type.bounds->nominal.end += (alignment - *type.extent() % alignment) % alignment;
}

bool areAlike(const mpi::Constant& left, const mpi::Constant& right) {
  const auto isCharacter = [](const mpi::Constant& type) { return type.elementClass == mpi::ElementClass::Character; };
  return left.bytes == right.bytes &&
         (left.elementClass == right.elementClass || (left.bytes == 1 && (isCharacter(left) || isCharacter(right))));
}

std::optional<ElementClash> findClash(const Datatype& sent, int64_t sentCount, const Datatype& expected,
                                      int64_t expectedCount) {
  const Blocks left =
      sentCount > 0 ? repeatBlocks(sent.signature, std::min<int64_t>(sentCount, 64), 0, false) : Blocks();
  const Blocks right =
      expectedCount > 0 ? repeatBlocks(expected.signature, std::min<int64_t>(expectedCount, 64), 0, false) : Blocks();
  if (!left || !right || std::ranges::any_of(*left, isRaw) || std::ranges::any_of(*right, isRaw)) return std::nullopt;
  auto first = left->begin();
  auto second = right->begin();
  int64_t firstUsed = 0;
  int64_t secondUsed = 0;
  while (first != left->end() && second != right->end()) {
    if (!areAlike(*first->basic, *second->basic)) return ElementClash{first->basic, second->basic};
    const int64_t common = std::min(first->count - firstUsed, second->count - secondUsed);
    firstUsed += common;
    secondUsed += common;
    if (firstUsed == first->count) {
      ++first;
      firstUsed = 0;
    }
    if (secondUsed == second->count) {
      ++second;
      secondUsed = 0;
    }
  }
  return std::nullopt;
}

std::string describeData(const Datatype& type, int64_t count) {
  if (type.predefined) return std::to_string(count) + " × " + std::string(type.predefined->name);
  return std::to_string(product(count, type.size).value_or(0)) + " bytes";
}

}  // namespace mpils::ranks
