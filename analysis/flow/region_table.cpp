#include "analysis/flow/region_table.h"

namespace mpils::flow {
namespace {

constexpr int maxDepth = 12;
constexpr int64_t elementsOffset = -1;
constexpr int64_t lengthOffset = -2;

const void* keyOf(Name name) { return name.empty() ? nullptr : &name.str(); }

ir::Type elementOf(const Region* region) { return ir::innermostElement(region->type)->element; }

}  // namespace

bool isPartOf(const Region* inner, const Region* outer) {
  while (inner && inner != outer && inner->kind == RegionKind::Field) inner = inner->parent;
  return inner && inner == outer;
}

bool isReachedFrom(const Region* inner, const Region* outer) {
  while (inner && inner != outer) inner = inner->parent;
  return inner != nullptr;
}

std::string describe(const Region* region) {
  if (!region) return "unknown memory";
  if (!region->parent) return region->name.str();
  if (region->name.empty()) return describe(region->parent);
  if (stored(region->parent).isCommonBlock) return region->name.str();
  const std::string outer = describe(region->parent);
  if (outer.empty() || outer == "this") return region->name.str();
  const ir::Function* function = region->root->function;
  return outer + (function && isFortran(function->language) ? "%" : ".") + region->name.str();
}

RegionTable::RegionTable(const ir::Program& program) : program_(program) {
  nothing_ = intern({RegionKind::Nothing, nullptr, nullptr, 0, 0}, {});
}

StoredRegion* RegionTable::intern(const Key& key, const Region& region) {
  const std::scoped_lock lock(mutex_);
  StoredRegion*& found = index_[key];
  if (found) return found;
  found = &regions_.emplace_back();
  static_cast<Region&>(*found) = region;
  found->kind = std::get<RegionKind>(key);
  found->id = regions_.size() - 1;
  found->root = region.parent ? region.parent->root : found;
  found->depth = region.parent ? region.parent->depth + 1 : 0;
  found->isIndirect = found->kind == RegionKind::Target || (region.parent && region.parent->isIndirect);
  if (found->kind == RegionKind::Global) {
    found->global = program_.global(region.name);
    found->isCommonBlock = region.name.str().starts_with('/');
    if (found->global && !found->global->displayName.empty()) found->name = found->global->displayName;
  }
  return found;
}

const Region* RegionTable::local(const ir::Function& function, uint32_t index) {
  if (index >= function.locals.size()) return nullptr;
  const ir::Variable& variable = function.locals[index];
  return intern({RegionKind::Local, &function, nullptr, index, 0},
                {.function = &function, .local = index, .name = variable.name, .type = variable.type});
}

const Region* RegionTable::global(Name name, ir::Type type) {
  return intern({RegionKind::Global, nullptr, keyOf(name), 0, 0}, {.name = name, .type = type});
}

const Region* RegionTable::result(const ir::Function& function) {
  return intern({RegionKind::Result, &function, nullptr, 0, 0},
                {.function = &function, .name = function.displayName, .type = function.returnType});
}

const Region* RegionTable::heap(const ir::Expr& allocation) {
  return intern({RegionKind::Heap, &allocation, nullptr, 0, 0}, {});
}

const Region* RegionTable::field(const Region* parent, Name name, int64_t offset, ir::Type type) {
  if (!parent || isNothing(parent)) return parent;
  if (parent->depth >= maxDepth) return nullptr;
  // Each routine may give the variables of a COMMON block its own names.
  const Key key = stored(parent).isCommonBlock ? Key{RegionKind::Field, parent, nullptr, offset, type->size}
                                               : Key{RegionKind::Field, parent, keyOf(name), offset, 0};
  return intern(key, {.parent = parent, .offset = offset, .name = name, .type = type});
}

const Region* RegionTable::elementsOf(const Region* vector) {
  return vector ? field(vector, {}, elementsOffset, elementOf(vector)) : nullptr;
}

const Region* RegionTable::lengthOf(const Region* vector) { return field(vector, {}, lengthOffset, {}); }

const Region* RegionTable::target(const Region* pointer) {
  if (!pointer || isNothing(pointer)) return pointer;
  if (pointer->depth >= maxDepth) return nullptr;
  return intern({RegionKind::Target, pointer, nullptr, 0, 0}, {.parent = pointer, .type = elementOf(pointer)});
}

const Region* RegionTable::rebase(const Region* region, const Region* from, const Region* onto) {
  if (region == from) return onto;
  const Region* parent = rebase(region->parent, from, onto);
  if (region->kind == RegionKind::Target) return target(parent);
  return field(parent, region->name, region->offset, region->type);
}

}  // namespace mpils::flow
