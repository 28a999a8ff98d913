#include "analysis/flow/slots.h"

#include <algorithm>
#include "analysis/base/hash.h"
#include "analysis/flow/regions.h"

namespace mpils::flow {

Slots::Slots(const ir::Function& function, std::span<const Effects> nodes, const Summary& summary) {
  const auto add = [&](const Region* region) {
    if (region && ids_.emplace(region, 0).second) regions_.push_back(region);
  };
  add(regions::result(function));
  if (function.returnType->kind == ir::TypeKind::Pointer) add(regions::target(regions::result(function)));
  std::ranges::for_each(summary.parameters, add);
  for (const Effects& effects : nodes) {
    for (const Access& access : effects.reads) add(access.region);
    for (const Access& access : effects.writes) add(access.region);
  }
  std::ranges::sort(regions_, {}, [](const Region* region) { return std::pair(region->depth, region->id); });
  for (SlotId slot = 0; slot < size(); ++slot) {
    const Region* region = regions_[slot];
    ids_[region] = slot;
    for (const Region* outer = region->parent; outer; outer = outer->parent) below_[outer].push_back(slot);
    if (isGlobal(region)) globals_.push_back(slot);
    if (region->isIndirect) indirect_.push_back(slot);
    signature_ = mix(signature_, region->id);
  }
  isWritten_.resize(size());
  for (const Access& access : summary.effects.writes) {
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

}  // namespace mpils::flow
