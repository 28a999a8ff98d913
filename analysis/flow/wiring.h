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
  /// Outer regions first.
  const std::vector<Link>& linksTo(const ir::Expr& call, const FunctionMemory& callee);

 private:
  const Names names_;
  const Slots& slots_;
  std::vector<const Aliases::Location*> locations_;
  std::vector<std::optional<std::vector<SlotId>>> aliases_;
  std::unordered_map<const ir::Expr*, std::vector<Link>> links_;
};

}  // namespace mpils::flow
