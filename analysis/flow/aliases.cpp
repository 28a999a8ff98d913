#include "analysis/flow/aliases.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

namespace {

constexpr size_t maxObjects = 96;
constexpr int maxRounds = 24;
constexpr uint32_t firstFieldId = 1U << 31;
/// Stands for all memory that unknown code hands out.
constexpr uint32_t foreignId = firstFieldId - 1;

std::pair<size_t, int64_t> fieldKey(const Region* field) {
  return {stored(field->parent).isCommonBlock ? field->parent->id : std::hash<Name>()(field->name), field->offset};
}

bool merge(Objects& into, const Objects& more) {
  const bool wasOpen = into.isOpen;
  into.isOpen |= more.isOpen;
  if (std::ranges::includes(into.ids, more.ids)) return into.isOpen != wasOpen;
  std::vector<uint32_t> both;
  std::ranges::set_union(into.ids, more.ids, std::back_inserter(both));
  if (both.size() > maxObjects) {
    into.isOpen = true;
    return !wasOpen;
  }
  into.ids = std::move(both);
  return true;
}

bool intersect(const std::vector<uint32_t>& left, const std::vector<uint32_t>& right) {
  for (auto one = left.begin(), other = right.begin(); one != left.end() && other != right.end();) {
    if (*one == *other) return true;
    ++(*one < *other ? one : other);
  }
  return false;
}

const Region* objectAround(const Region* region) {
  while (region->kind == RegionKind::Field) region = region->parent;
  return region;
}

bool isNumeric(ir::Type type) {
  return ir::isInteger(type) || type->kind == TypeKind::Real || type->kind == TypeKind::Pointer;
}

bool isLeaf(const Region* region) { return isNumeric(ir::innermostElement(region->type)); }

bool typesDiffer(const Region* left, const Region* right) {
  const ir::Type one = ir::innermostElement(left->type);
  const ir::Type other = ir::innermostElement(right->type);
  return isNumeric(one) && isNumeric(other) && one->kind != other->kind && !(isInteger(one) && isInteger(other));
}

/// For two regions in one object.
bool partsOverlap(const Region* left, const Region* right) {
  if (isPartOf(left, right) || isPartOf(right, left)) return true;
  while (left->parent != right->parent) {
    const Region*& deeper = left->depth < right->depth ? right : left;
    deeper = deeper->parent;
  }
  if (left->offset < 0 || right->offset < 0) return false;
  return left->offset == right->offset ||
         (left->offset < right->offset + right->type->size && right->offset < left->offset + left->type->size);
}

/// Whether they are different fields, whichever objects they are in.
bool fieldsDiffer(const Region* left, const Region* right) {
  while (left->kind == RegionKind::Field && right->kind == RegionKind::Field) {
    if (left->name != right->name || left->offset != right->offset) {
      const ir::Type record = ir::innermostElement(left->parent->type);
      const bool sameRecord = record->kind == TypeKind::Record && record == ir::innermostElement(right->parent->type);
      return sameRecord ? left->offset != right->offset : isLeaf(left) && isLeaf(right);
    }
    left = left->parent;
    right = right->parent;
  }
  return false;
}

/// The Fortran procedure of which it is a dummy argument, or a component of one.
const ir::Function* dummyOwner(const Region* region) {
  const Region* object = objectAround(region);
  const ir::Function* function = region->root->function;
  const bool isDummy = object->depth == 1 && region->root->kind == RegionKind::Local &&
                       region->root->local < function->parameterCount && isFortran(function->language);
  return isDummy ? function : nullptr;
}

}  // namespace

Aliases::Aliases(const ir::Program& program, const std::vector<const Names*>& functions, std::optional<Unseen> unseen)
    : unseen_(std::move(unseen)) {
  for (const Names* names : functions) {
    names_[&names->function()] = names;
    collect(*names);
  }
  for (const auto& [name, global] : program.globals) {
    if (functions.empty() || global->initialiser.kind != ExprKind::AddressOf) continue;
    add(*functions.front(), functions.front()->table().global(name, global->type), global->initialiser);
  }
  if (unseen_) {
    escaped_.insert(foreignId);
    for (const ir::Function* function : unseen_->called) {
      // Fortran forbids its callers to pass what the procedure also knows by another name.
      for (uint32_t index = 0; index < function->parameterCount && !isFortran(function->language); ++index)
        targets_[names_.at(function)->table().local(*function, index)->id].isOpen = true;
    }
  }
  solve();
}

void Aliases::collect(const Names& names) {
  for (const Store& store : names.stores()) {
    if (!isAddress(*store.value) && !(store.place && isPointer(*store.place))) continue;
    add(names, store.place ? names.regionOf(*store.place) : names.table().result(names.function()), *store.value);
  }
  ir::forEachExpr(names.function().body, [&](const Expr& expr) { collectCall(names, expr); });
}

void Aliases::collectCall(const Names& names, const Expr& call) {
  RegionTable& table = names.table();
  if (call.builtin == ir::Builtin::Swap && call.operands.size() == 2) {
    const Region* left = names.targetOf(call.operands[0]);
    const Region* right = names.targetOf(call.operands[1]);
    if (!left || left->type->kind != TypeKind::Pointer) return;
    add(left, table.target(right));
    add(right, table.target(left));
  }
  const Names* callee = names.calleeNames(call);
  if (!callee) return;
  for (uint32_t index = 0; index < callee->function().parameterCount; ++index) {
    const Region* parameter = table.local(callee->function(), index);
    if (!parameter || parameter->type->kind != TypeKind::Pointer) continue;
    const Expr* argument = Names::argumentFor(call, index);
    if (argument) add(names, parameter, *argument);
    if (!argument) add(parameter, names.fromCallee(call, *callee, table.target(parameter)));
  }
}

void Aliases::add(const Names& names, const Region* pointer, const Expr& value) {
  const Expr& bare = ir::withoutCasts(value);
  if (bare.kind != ExprKind::Conditional) return add(pointer, names.targetOf(bare));
  add(names, pointer, bare.operands[1]);
  add(names, pointer, bare.operands[2]);
}

void Aliases::add(const Region* pointer, const Region* target) {
  if (!pointer || isNothing(pointer) || isNothing(target)) return;
  for (const Region* region : {pointer, target}) {
    for (; region; region = region->parent) {
      if (region->kind == RegionKind::Field) fieldIds_.try_emplace(fieldKey(region), firstFieldId + fieldIds_.size());
    }
  }
  constraints_.push_back({pointer, target});
}

void Aliases::solve() {
  for (int round = 0; round < maxRounds; ++round) {
    bool changed = false;
    for (const Region* region : unseen_ ? std::span(unseen_->escaped) : std::span<const Region*>())
      changed |= escape(find(region));
    for (const auto& [pointer, target] : constraints_) {
      Objects objects = target ? find(target) : Objects{.isOpen = true};
      if (unseen_ && !target) objects.ids = {foreignId};
      if (unseen_ && includesEscaped(find(pointer))) changed |= escape(objects);
      // Whoever gets the address of a pointer field may store to that field.
      if (target && target->kind == RegionKind::Field && target->type->kind == TypeKind::Pointer) {
        merge(objects, holdersOf(target));
      }
      for (const uint32_t holder : holdersOf(pointer).ids) {
        changed |= merge(targets_[holder], objects);
        // A set that is full no longer says who may reach them.
        if (unseen_ && !std::ranges::includes(targets_[holder].ids, objects.ids)) changed |= escape(objects);
      }
    }
    if (!changed) return;
  }
  gaveUp_ = true;
}

bool Aliases::escape(const Objects& objects) {
  const size_t before = escaped_.size();
  escaped_.insert(objects.ids.begin(), objects.ids.end());
  return escaped_.size() > before;
}

bool Aliases::includesEscaped(const Objects& objects) const {
  return std::ranges::any_of(objects.ids, [&](uint32_t id) { return escaped_.contains(id); });
}

bool Aliases::hasEscaped(const Region* region) const {
  return unseen_ && !isNothing(region) && (gaveUp_ || includesEscaped(objectsOf(region)));
}

Objects Aliases::holdersOf(const Region* pointer) const {
  if (pointer->kind != RegionKind::Field) return find(pointer);
  const auto found = fieldIds_.find(fieldKey(pointer));
  return found == fieldIds_.end() ? Objects{} : Objects{{found->second}};
}

Objects Aliases::find(const Region* region) const {
  const Region* object = objectAround(region);
  if (object->kind != RegionKind::Target) return {{object->id}};
  const Objects holders = holdersOf(object->parent);
  Objects objects{.isOpen = holders.isOpen};
  if (unseen_ && includesEscaped(object->parent->kind == RegionKind::Field ? find(object->parent) : holders))
    objects = {.ids = {foreignId}, .isOpen = true};
  for (const uint32_t holder : holders.ids) {
    if (const auto found = targets_.find(holder); found != targets_.end()) merge(objects, found->second);
  }
  return objects;
}

const Objects& Aliases::objectsOf(const Region* region) const {
  const StoredRegion& entry = stored(region);
  std::call_once(entry.objectsFound, [&] {
    entry.objects = find(region);
    entry.objects.isOpen |= region->isIndirect && (gaveUp_ || entry.objects.ids.empty());
  });
  return entry.objects;
}

bool Aliases::mayShareObject(const Region* left, const Region* right) const {
  if (intersect(objectsOf(left).ids, objectsOf(right).ids)) return true;
  const auto mayPointInto = [&](const Region* open, const Region* other) {
    if (!objectsOf(open).isOpen) return false;
    // Nothing else can name a Fortran array that no pointer assignment mentions.
    if (objectsOf(open).ids.empty() && objectAround(open)->type->rank > 0) return false;
    if (!other->isIndirect) return other->root->kind == RegionKind::Global && other->type->kind == TypeKind::Array;
    const auto owner = names_.find(other->root->function);
    return owner == names_.end() || !owner->second->isFresh(other);
  };
  return !typesDiffer(left, right) && (mayPointInto(left, right) || mayPointInto(right, left));
}

bool Aliases::mayOverlap(const Region* left, const Region* right) const {
  if (isNothing(left) || isNothing(right)) return false;
  if (!left || !right) return true;
  if (left->root == right->root && objectAround(left) == objectAround(right)) return partsOverlap(left, right);
  if (!left->isIndirect && !right->isIndirect) return false;
  // Fortran forbids changing an argument that is also known by another name.
  if (dummyOwner(left) && dummyOwner(left) == dummyOwner(right)) return false;
  return mayShareObject(left, right) && !fieldsDiffer(left, right);
}

}  // namespace mpils::flow
