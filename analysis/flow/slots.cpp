#include "analysis/flow/slots.h"

#include <algorithm>
#include "analysis/base/hash.h"
#include "analysis/flow/regions.h"

namespace mpils::flow {

Slots::Slots(const Bindings& bindings, std::span<const Effects> nodes, const Summary& summary) {
  const ir::Function& function = *bindings.function;
  boost::unordered_flat_set<const ir::Expr*> wideCalls;
  for (const ir::Expr* call : function.contents.calls) {
    const auto callee = bindings.callees.find({call->name, call->isVirtual});
    if (callee != bindings.callees.end() && callee->second->isTooWide) wideCalls.insert(call);
  }
  const auto add = [&](const Region* region) {
    if (region && ids_.emplace(region, 0).second) regions_.push_back(region);
  };
  add(regions::result(function));
  if (function.returnType->kind == ir::TypeKind::Pointer) add(regions::target(regions::result(function)));
  std::ranges::for_each(summary.parameters, add);
  for (const Effects& effects : nodes) {
    for (const std::vector<Access>* accesses : {&effects.reads, &effects.writes}) {
      for (const Access& access : *accesses) {
        if (!access.region || !access.region->isIndirect || !wideCalls.contains(access.expr)) add(access.region);
      }
    }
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
    if (const SlotId slot = find(access.region); slot != noSlot) isWritten_[slot] = true;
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
