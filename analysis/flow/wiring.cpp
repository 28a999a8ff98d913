#include "analysis/flow/wiring.h"

#include <algorithm>

namespace mpils::flow {

Wiring::Wiring(const Memory& memory, const ir::Function& function)
    : pointers_(memory.aliases()),
      names_(memory.names(function)),
      slots_(memory.of(function).slots()),
      aliases_(slots_.size()) {
  for (SlotId slot = 0; slot < slots_.size(); ++slot) {
    const Region* region = slots_[slot];
    locations_.push_back(&pointers_.locate(region));
    if (Aliases::isScalarField(region)) {
      scalarFieldsByOffset_[region->offset].push_back(slot);
      scalarFieldsByObject_[locations_.back()].push_back(slot);
    } else {
      otherSlots_.push_back(slot);
    }
  }
}

const std::vector<SlotId>& Wiring::aliasesOf(SlotId slot) {
  if (aliases_[slot]) return *aliases_[slot];
  std::vector<SlotId>& found = aliases_[slot].emplace();
  const Region* region = slots_[slot];
  const Aliases::Location& here = *locations_[slot];
  const auto consider = [&](SlotId other) {
    if (other == noSlot || here.isSurelyApartFrom(*locations_[other])) return;
    if (Aliases::mayOverlap(region, here, slots_[other], *locations_[other]) && !isPartOf(slots_[other], region))
      found.push_back(other);
  };
  if (region->isIndirect && Aliases::isScalarField(region)) {
    std::ranges::for_each(otherSlots_, consider);
    std::ranges::for_each(scalarFieldsByOffset_.at(region->offset), consider);
    for (const SlotId other : scalarFieldsByObject_.at(&here)) {
      if (slots_[other]->offset != region->offset) consider(other);
    }
    return found;
  }
  if (region->isIndirect) {
    for (SlotId other = 0; other < slots_.size(); ++other) consider(other);
    return found;
  }
  std::ranges::for_each(slots_.indirect(), consider);
  consider(slots_.find(region->root));
  for (const SlotId other : slots_.below(region->root)) {
    if (!slots_[other]->isIndirect) consider(other);
  }
  return found;
}

const std::vector<SlotId>& Wiring::changedBy(const ir::Expr& call, const Summary& callee) {
  const auto [entry, isNew] = changes_.try_emplace(&call);
  std::vector<SlotId>& changed = entry->second;
  if (!isNew) return changed;
  std::vector<std::pair<const Region*, const Aliases::Location*>> written;
  bool changesGlobals = callee.effects.does.unknown;
  for (const Access& write : callee.effects.writes) {
    const Region* region = write.region ? names_.fromCallee(call, callee, write.region) : nullptr;
    changesGlobals |= !region;
    if (region && !isNothing(region)) written.emplace_back(region, &pointers_.locate(region));
  }
  if (changesGlobals) changed.push_back(noSlot);
  for (SlotId slot = 0; slot < slots_.size(); ++slot) {
    const Aliases::Location& here = *locations_[slot];
    const auto overlaps = [&](const auto& write) {
      const auto& [region, there] = write;
      return !here.isSurelyApartFrom(*there) && Aliases::mayOverlap(slots_[slot], here, region, *there);
    };
    // Listing the aliases of everything that pointers lead to is the very cost that not following saves.
    if (slots_[slot]->isIndirect || std::ranges::any_of(written, overlaps)) changed.push_back(slot);
  }
  return changed;
}

const std::vector<Wiring::Link>& Wiring::linksTo(const ir::Expr& call, const FunctionMemory& callee) {
  const auto [entry, isNew] = links_.try_emplace(&call);
  if (!isNew) return entry->second;
  const Slots& slots = callee.slots();
  entry->second.reserve(slots.size());
  for (SlotId inner = 0; inner < slots.size(); ++inner) {
    const Region* region = slots[inner];
    const Region* root = region->root;
    const bool isOwn = region->belongsTo(callee.function->name);
    const bool isParameter = isOwn && root->isParameter;
    const ir::Expr* argument = isParameter ? Names::argumentFor(call, root->local) : nullptr;
    Link link{.inner = inner, .isWritten = slots.isWritten(inner), .isWhole = !isOwn};
    if (isParameter && !region->isIndirect) {
      if (region == root || !argument || argument->type->kind != ir::TypeKind::Record) continue;
      link.outer = slots_.find(regions::rebase(region, root, names_.regionOf(*argument)));
    } else if (!isOwn || isParameter || link.isWritten) {
      link.outer = slots_.find(names_.fromCallee(call, *callee.summary, region));
      link.isWhole |= isParameter && (!argument || names_.isStart(*argument));
    } else {
      continue;
    }
    entry->second.push_back(link);
  }
  return entry->second;
}

}  // namespace mpils::flow
