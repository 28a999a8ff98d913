// How the slots of one function are tied to each other, and to those of its callees, in one program. Found on demand.
#pragma once

#include "analysis/flow/memory.h"

namespace mpils::flow {

class Wiring {
 public:
  /// A callee's slot, and the caller's name for it.
  struct Link {
    SlotId inner = noSlot;
    SlotId outer = noSlot;
    bool isWritten = false;
    bool isWhole = false;  ///< The callee sees all of the caller's region, not one element.
  };

  Wiring(const Memory& memory, const ir::Function& function);

  /// The other slots that a write may change, its own parts aside.
  const std::vector<SlotId>& aliasesOf(SlotId slot);
  /// The slots that a call may change if it is not followed. `noSlot` stands for all globals.
  const std::vector<SlotId>& changedBy(const ir::Expr& call, const Summary& callee);
  /// Outer regions first.
  const std::vector<Link>& linksTo(const ir::Expr& call, const FunctionMemory& callee);

 private:
  const Aliases& pointers_;
  const Names names_;
  const Slots& slots_;
  std::vector<const Aliases::Location*> locations_;
  /// Most slots are scalar fields, each of which can only overlap a few of the others.
  boost::unordered_flat_map<int64_t, std::vector<SlotId>> scalarFieldsByOffset_;
  boost::unordered_flat_map<const Aliases::Location*, std::vector<SlotId>> scalarFieldsByObject_;
  std::vector<SlotId> otherSlots_;
  std::vector<std::optional<std::vector<SlotId>>> aliases_;
  std::unordered_map<const ir::Expr*, std::vector<Link>> links_;
  std::unordered_map<const ir::Expr*, std::vector<SlotId>> changes_;
};

}  // namespace mpils::flow
