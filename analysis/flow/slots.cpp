#include "analysis/flow/slots.h"

#include <algorithm>

namespace mpils::flow {

Slots::Slots(const Memory& memory, const ir::Function& function) : memory_(memory), names_(*memory.of(function).names) {
  const auto add = [&](const Region* region) {
    if (region && ids_.emplace(region, 0).second) regions_.push_back(region);
  };
  RegionTable& table = names_.table();
  add(table.result(function));
  if (function.returnType->kind == ir::TypeKind::Pointer) add(table.target(table.result(function)));
  for (uint32_t index = 0; index < function.parameterCount; ++index) add(table.local(function, index));
  const std::vector<Effects>& nodes = memory.of(function).nodes;
  for (const Effects& effects : nodes) {
    for (const Access& access : effects.reads) add(access.region);
    for (const Access& access : effects.writes) add(access.region);
  }
  std::ranges::stable_sort(regions_, {}, &Region::depth);
  for (SlotId slot = 0; slot < size(); ++slot) {
    const Region* region = regions_[slot];
    ids_[region] = slot;
    for (const Region* outer = region->parent; outer; outer = outer->parent) below_[outer].push_back(slot);
    if (isGlobal(region)) globals_.push_back(slot);
    if (region->isIndirect) indirect_.push_back(slot);
    isExposed_.push_back(memory.isExposed(region));
  }
  aliases_.resize(size());
  isWritten_.resize(size());
  for (const Access& access : memory.of(function).summary.writes) {
    if (access.region) isWritten_[find(access.region)] = true;
  }
}

SlotId Slots::find(const Region* region) const {
  const auto found = ids_.find(region);
  return found == ids_.end() ? noSlot : found->second;
}

const std::vector<SlotId>& Slots::below(const Region* region) const {
  static const std::vector<SlotId> none;
  const auto found = below_.find(region);
  return found == below_.end() ? none : found->second;
}

const std::vector<SlotId>& Slots::aliasesOf(SlotId slot, int64_t& steps) {
  if (aliases_[slot]) return *aliases_[slot];
  std::vector<SlotId>& found = aliases_[slot].emplace();
  const Region* region = regions_[slot];
  const auto consider = [&](SlotId other) {
    ++steps;
    if (other == noSlot || isPartOf(regions_[other], region)) return;
    if (memory_.aliases().mayOverlap(region, regions_[other])) found.push_back(other);
  };
  if (region->isIndirect) {
    for (SlotId other = 0; other < size(); ++other) consider(other);
    return found;
  }
  std::ranges::for_each(indirect_, consider);
  consider(find(region->root));
  for (const SlotId other : below(region->root)) {
    if (!regions_[other]->isIndirect) consider(other);
  }
  return found;
}

const std::vector<Slots::Link>& Slots::linksTo(const ir::Expr& call, const Slots& callee, int64_t& steps) {
  const auto [entry, isNew] = links_.try_emplace(&call);
  if (!isNew) return entry->second;
  steps += callee.size();
  for (SlotId inner = 0; inner < callee.size(); ++inner) {
    const Region* region = callee[inner];
    const Region* root = region->root;
    const bool isOwn = root->function == &callee.names_.function();
    const bool isParameter = isOwn && root->kind == RegionKind::Local && root->local < root->function->parameterCount;
    const ir::Expr* argument = isParameter ? Names::argumentFor(call, root->local) : nullptr;
    Link link{.inner = inner, .isWritten = callee.isWritten_[inner], .isWhole = !isOwn};
    if (isParameter && !region->isIndirect) {
      if (region == root || !argument || argument->type->kind != ir::TypeKind::Record) continue;
      link.outer = find(names_.table().rebase(region, root, names_.regionOf(*argument)));
    } else if (!isOwn || isParameter || link.isWritten) {
      link.outer = find(names_.fromCallee(call, callee.names_, region));
      link.isWhole |= isParameter && (!argument || names_.isStart(*argument));
    } else {
      continue;
    }
    entry->second.push_back(link);
  }
  return entry->second;
}

}  // namespace mpils::flow
