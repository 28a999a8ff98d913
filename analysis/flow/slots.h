// Numbers the regions that one function and its callees touch, so that a state is a flat array.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include "analysis/flow/bindings.h"

namespace mpils::flow {

using SlotId = uint32_t;
constexpr SlotId noSlot = UINT32_MAX;
/// Any write may change any memory behind a pointer, so the cost of spread grows with the square of these.
constexpr size_t mostIndirectSlots = 512;

class Slots {
 public:
  /// Leaves out the indirect regions that only too wide callees touch.
  Slots(const Bindings& bindings, std::span<const Effects> nodes, const Summary& summary);

  size_t size() const { return regions_.size(); }
  const Region* operator[](SlotId slot) const { return regions_[slot]; }
  SlotId find(const Region* region) const;
  /// The slots that `region` leads to by fields and pointers, outer ones first.
  const std::vector<SlotId>& below(const Region* region) const;
  const std::vector<SlotId>& globals() const { return globals_; }
  const std::vector<SlotId>& indirect() const { return indirect_; }
  /// In a way that callers can notice.
  bool isWritten(SlotId slot) const { return isWritten_[slot]; }
  /// Equal for functions whose states a caller makes and reads alike.
  uint64_t signature() const { return signature_; }

 private:
  std::vector<const Region*> regions_;
  boost::unordered_flat_map<const Region*, SlotId> ids_;
  boost::unordered_flat_map<const Region*, std::vector<SlotId>> below_;
  std::vector<SlotId> globals_;
  std::vector<SlotId> indirect_;
  std::vector<bool> isWritten_;
  uint64_t signature_ = 0;
};

}  // namespace mpils::flow
