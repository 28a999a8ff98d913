#include "analysis/flow/wiring.h"

#include <algorithm>

namespace mpils::flow {

Wiring::Wiring(const Memory& memory, const ir::Function& function)
    : names_(memory.names(function)), slots_(memory.of(function).slots()), aliases_(slots_.size()) {
  for (SlotId slot = 0; slot < slots_.size(); ++slot) locations_.push_back(&memory.aliases().locate(slots_[slot]));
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
