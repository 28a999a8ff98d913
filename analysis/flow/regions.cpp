#include "analysis/flow/regions.h"

#include <atomic>
#include <boost/unordered/concurrent_flat_map.hpp>
#include <deque>
#include <mutex>
#include "analysis/base/hash.h"

namespace mpils::flow::regions {

namespace {

constexpr int maxDepth = 12;
constexpr int64_t elementsOffset = -1;
constexpr int64_t lengthOffset = -2;

struct Entry : Region {
  mutable std::atomic<const Region*> target = nullptr;
};

/// A hash of all that tells regions apart.
uint64_t hashOf(const Region& region) {
  return mix(region.parent ? region.parent->id : 0, region.owner.stableHash(), region.name.stableHash(),
             region.type.stableHash(), region.offset, region.local, static_cast<uint64_t>(region.kind),
             region.isParameter + 2 * region.isFortran + 4 * region.isVolatile + 8 * region.isConstant);
}

uint64_t idOf(const Region& region) {
  constexpr unsigned indexBits = 12;
  const uint64_t hash = hashOf(region);
  return region.kind == RegionKind::Local ? uint64_t{region.local} << (64 - indexBits) | hash >> indexBits : hash;
}

/// Never destroyed: other threads may work while the process exits.
auto& regionsById() {
  static auto& index = *new boost::concurrent_flat_map<uint64_t, const Region*>;
  return index;
}

const Region* intern(const Region& draft) {
  static auto& entries = *new std::deque<Entry>;
  static std::mutex growth;

  const uint64_t id = idOf(draft);
  if (const Region* known = withId(id)) return known;
  const std::scoped_lock lock(growth);
  if (const Region* known = withId(id)) return known;
  Region& region = entries.emplace_back();
  region = draft;
  region.id = id;
  region.root = draft.parent ? draft.parent->root : &region;
  region.depth = draft.parent ? draft.parent->depth + 1 : 0;
  region.isIndirect = draft.kind == RegionKind::Target || (draft.parent && draft.parent->isIndirect);
  regionsById().emplace(id, &region);
  return &region;
}

ir::Type elementOf(const Region* region) { return ir::innermostElement(region->type)->element; }

}  // namespace

const Region* withId(uint64_t id) {
  const Region* found = nullptr;
  regionsById().cvisit(id, [&](const auto& known) { found = known.second; });
  return found;
}

const Region* nothing() {
  static const Region* const region = intern({.kind = RegionKind::Nothing});
  return region;
}

const Region* local(const ir::Function& function, uint32_t index) {
  if (index >= function.locals.size()) return nullptr;
  const ir::Variable& variable = function.locals[index];
  return intern({.kind = RegionKind::Local,
                 .isParameter = index < function.parameterCount,
                 .isFortran = isFortran(function.language),
                 .isVolatile = variable.isVolatile,
                 .local = index,
                 .owner = function.name,
                 .name = variable.name,
                 .type = variable.type});
}

const Region* result(const ir::Function& function) {
  return intern({.kind = RegionKind::Result,
                 .isFortran = isFortran(function.language),
                 .owner = function.name,
                 .name = function.displayName,
                 .type = function.returnType});
}

const Region* global(const ir::Global& definition) {
  return intern({.kind = RegionKind::Global,
                 .isVolatile = definition.isVolatile,
                 .isConstant = definition.isConstant,
                 .isCommonBlock = ir::isCommonBlock(definition.name),
                 .owner = definition.name,
                 .name = definition.displayName.empty() ? definition.name : definition.displayName,
                 .type = definition.type});
}

const Region* heap(const ir::Function& function, uint32_t allocation) {
  return intern({.kind = RegionKind::Heap, .local = allocation, .owner = function.name});
}

const Region* field(const Region* parent, Name name, int64_t offset, ir::Type type) {
  if (!parent || isNothing(parent)) return parent;
  if (parent->depth >= maxDepth) return nullptr;
  return intern({.kind = RegionKind::Field, .parent = parent, .offset = offset, .name = name, .type = type});
}

const Region* elementsOf(const Region* vector) {
  return vector ? field(vector, {}, elementsOffset, elementOf(vector)) : nullptr;
}

const Region* lengthOf(const Region* vector) { return field(vector, {}, lengthOffset, {}); }

const Region* target(const Region* pointer) {
  if (!pointer || isNothing(pointer)) return pointer;
  if (pointer->depth >= maxDepth) return nullptr;
  std::atomic<const Region*>& known = static_cast<const Entry*>(pointer)->target;
  if (!known) known = intern({.kind = RegionKind::Target, .parent = pointer, .type = elementOf(pointer)});
  return known;
}

const Region* rebase(const Region* region, const Region* from, const Region* onto) {
  if (region == from) return onto;
  const Region* parent = rebase(region->parent, from, onto);
  if (region->kind == RegionKind::Target) return target(parent);
  // What a callee takes for any memory may be a vector whose elements the caller knows.
  if (region->offset == elementsOffset) return elementsOf(parent);
  return field(parent, region->name, region->offset, region->type);
}

}  // namespace mpils::flow::regions
