#include "analysis/flow/aliases.h"

#include <algorithm>
#include "analysis/base/hash.h"
#include "analysis/store/memo.h"

namespace mpils::flow {

using ir::TypeKind;

namespace {

using Ids = decltype(Objects::ids);

constexpr size_t maxObjects = 96;
constexpr int maxRounds = 24;
/// Stands for all memory that unknown code hands out.
constexpr uint64_t foreignId = UINT64_MAX;

uint64_t sharedIdOf(const Region* field) {
  return mix(field->parent->isCommonBlock ? field->parent->id : field->name.stableHash(), field->offset);
}

bool merge(Objects& into, const Objects& more) {
  const bool wasOpen = into.isOpen;
  into.isOpen |= more.isOpen;
  if (std::ranges::includes(into.ids, more.ids)) return into.isOpen != wasOpen;
  Ids both;
  std::ranges::set_union(into.ids, more.ids, std::back_inserter(both));
  if (both.size() > maxObjects) {
    into.isOpen = true;
    return !wasOpen;
  }
  into.ids = std::move(both);
  return true;
}

bool intersect(const Ids& left, const Ids& right) {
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
Name dummyOwner(const Region* region) {
  const Region* root = region->root;
  return objectAround(region)->depth == 1 && root->isParameter && root->isFortran ? root->owner : Name();
}

bool mayPointInto(const Region* open, const Aliases::Location& here, const Region* other,
                  const Aliases::Location& there) {
  if (!here.objects.isOpen) return false;
  // Nothing else can name a Fortran array that no pointer assignment mentions.
  if (here.objects.ids.empty() && objectAround(open)->type->rank > 0) return false;
  if (!other->isIndirect) return other->root->kind == RegionKind::Global && other->type->kind == TypeKind::Array;
  return !there.isFresh;
}

/// If the names alone tell.
std::optional<bool> overlapByName(const Region* left, const Region* right) {
  if (left->root == right->root && objectAround(left) == objectAround(right)) return partsOverlap(left, right);
  if (!left->isIndirect && !right->isIndirect) return false;
  // Fortran forbids changing an argument that is also known by another name.
  if (const Name owner = dummyOwner(left); !owner.empty() && owner == dummyOwner(right)) return false;
  return std::nullopt;
}

bool overlapByPointers(const Region* left, const Aliases::Location& here, const Region* right,
                       const Aliases::Location& there) {
  const bool mayShareObject =
      ((here.bloom & there.bloom) != 0 && intersect(here.objects.ids, there.objects.ids)) ||
      ((mayPointInto(left, here, right, there) || mayPointInto(right, there, left, here)) && !typesDiffer(left, right));
  return mayShareObject && !fieldsDiffer(left, right);
}

}  // namespace

Aliases::Aliases(Input input)
    : input_(std::move(input)), freshLocals_(input_.pointers.freshLocals.begin(), input_.pointers.freshLocals.end()) {
  if (input_.isCautious) escaped_.insert(foreignId);
  for (const Region* parameter : input_.openParameters) targets_[parameter->id].isOpen = true;
  solve();
}

void Aliases::solve() {
  for (int round = 0; round < maxRounds; ++round) {
    bool changed = false;
    for (const Region* region : input_.escaped) changed |= escape(find(region));
    for (const PointerFacts::Constraint& constraint : input_.pointers.constraints) changed |= apply(constraint);
    if (!changed) return;
  }
  gaveUp_ = true;
}

/// Whether that changed anything.
bool Aliases::apply(const PointerFacts::Constraint& constraint) {
  const auto [pointer, target] = constraint;
  bool changed = false;
  Objects objects = target ? find(target) : Objects{.isOpen = true};
  if (input_.isCautious && !target) objects.ids = {foreignId};
  if (input_.isCautious && includesEscaped(find(pointer))) changed |= escape(objects);
  // Whoever gets the address of a pointer field may store to that field.
  if (target && target->kind == RegionKind::Field && target->type->kind == TypeKind::Pointer)
    merge(objects, holdersOf(target));
  for (const uint64_t holder : holdersOf(pointer).ids) {
    Objects& targets = targets_[holder];
    changed |= merge(targets, objects);
    // A set that is full no longer says who may reach them.
    if (input_.isCautious && !std::ranges::includes(targets.ids, objects.ids)) changed |= escape(objects);
  }
  return changed;
}

bool Aliases::escape(const Objects& objects) {
  const size_t before = escaped_.size();
  escaped_.insert(objects.ids.begin(), objects.ids.end());
  return escaped_.size() > before;
}

bool Aliases::includesEscaped(const Objects& objects) const {
  return std::ranges::any_of(objects.ids, [&](uint64_t id) { return escaped_.contains(id); });
}

bool Aliases::hasEscaped(const Region* region) const {
  return input_.isCautious && !isNothing(region) && (gaveUp_ || includesEscaped(locate(region).objects));
}

Objects Aliases::holdersOf(const Region* pointer) const {
  return pointer->kind == RegionKind::Field ? Objects{.ids = {sharedIdOf(pointer)}} : find(pointer);
}

Objects Aliases::find(const Region* region) const {
  const Region* object = objectAround(region);
  if (object->kind != RegionKind::Target) return {.ids = {object->id}};
  const Objects holders = holdersOf(object->parent);
  Objects objects{.isOpen = holders.isOpen};
  if (input_.isCautious && includesEscaped(object->parent->kind == RegionKind::Field ? find(object->parent) : holders))
    objects = {.ids = {foreignId}, .isOpen = true};
  for (const uint64_t holder : holders.ids) {
    if (const auto found = targets_.find(holder); found != targets_.end()) merge(objects, found->second);
  }
  return objects;
}

const Aliases::Location& Aliases::locate(const Region* region) const {
  const Region* object = objectAround(region);
  const Location* known = nullptr;
  const auto take = [&](const auto& entry) { known = &entry.second; };
  if (locations_.cvisit(object, take) > 0) return *known;
  Location location{find(object), object->depth == 1 && freshLocals_.contains(object->root)};
  location.objects.isOpen |= object->isIndirect && (gaveUp_ || location.objects.ids.empty());
  location.hash = mix(location.objects.isOpen, location.isFresh);
  for (const uint64_t id : location.objects.ids) {
    location.bloom |= uint64_t{1} << (id % 64);
    location.hash = mix(location.hash, id);
  }
  locations_.try_emplace_and_cvisit(object, std::move(location), take, take);
  return *known;
}

bool Aliases::mayOverlap(const Region* left, const Region* right) const {
  if (isNothing(left) || isNothing(right)) return false;
  if (!left || !right) return true;
  const std::optional<bool> byName = overlapByName(left, right);
  return byName ? *byName : overlapByPointers(left, locate(left), right, locate(right));
}

bool Aliases::mayOverlap(const Region* left, const Location& here, const Region* right, const Location& there) {
  if (&here == &there) return partsOverlap(left, right);
  return overlapByPointers(left, here, right, there) && overlapByName(left, right).value_or(true);
}

bool Aliases::isScalarField(const Region* region) { return region->kind == RegionKind::Field && isLeaf(region); }

std::shared_ptr<const Aliases> aliasesOf(Aliases::Input input) {
  uint64_t hash = input.escaped.size();
  for (const auto& [pointer, target] : input.pointers.constraints)
    hash = mix(hash, pointer->id, target ? target->id : 0);
  return store::memoOf<uint64_t, Aliases>(store::Work::Aliases)
      .get(
          hash, [&](const Aliases& known) { return known.input() == input; },
          [&] { return std::make_shared<const Aliases>(input); });
}

}  // namespace mpils::flow
