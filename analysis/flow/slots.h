// Numbers the regions that one function and its callees touch, so that a state is a flat array.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "analysis/flow/memory.h"

namespace mpils::flow {

using SlotId = uint32_t;
constexpr SlotId noSlot = UINT32_MAX;

class Slots {
 public:
  /// A callee's slot, and the caller's name for it.
  struct Link {
    SlotId inner = noSlot;
    SlotId outer = noSlot;
    bool isWritten = false;
    bool isWhole = false;  ///< The callee sees all of the caller's region, not one element.
  };

  Slots(const Memory& memory, const ir::Function& function);

  size_t size() const { return regions_.size(); }
  const Region* operator[](SlotId slot) const { return regions_[slot]; }
  SlotId find(const Region* region) const;
  /// The slots that `region` leads to by fields and pointers, outer ones first.
  const std::vector<SlotId>& below(const Region* region) const;
  const std::vector<SlotId>& globals() const { return globals_; }
  bool isExposed(SlotId slot) const { return isExposed_[slot]; }
  /// The other slots that a write may change, its own parts aside. Adds its work to `steps`.
  const std::vector<SlotId>& aliasesOf(SlotId slot, int64_t& steps);
  /// Outer regions first.
  const std::vector<Link>& linksTo(const ir::Expr& call, const Slots& callee, int64_t& steps);

 private:
  const Memory& memory_;
  const Names& names_;
  std::vector<const Region*> regions_;
  boost::unordered_flat_map<const Region*, SlotId> ids_;
  boost::unordered_flat_map<const Region*, std::vector<SlotId>> below_;
  std::vector<SlotId> globals_;
  std::vector<SlotId> indirect_;
  std::vector<bool> isExposed_;
  std::vector<bool> isWritten_;
  std::vector<std::optional<std::vector<SlotId>>> aliases_;
  std::unordered_map<const ir::Expr*, std::vector<Link>> links_;
};

}  // namespace mpils::flow
