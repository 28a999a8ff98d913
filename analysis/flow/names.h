// Gives the places of one function their regions. It sees through local pointers and references that only ever point
// into one region, and carries a callee's regions over to its caller.
#pragma once

#include "analysis/flow/bindings.h"
#include "analysis/flow/regions.h"

namespace mpils::flow {

/// A view, cheap to copy.
class Names {
 public:
  Names(const Bindings& bindings, const Globals& globals) : bindings_(bindings), globals_(globals) {}

  const ir::Function& function() const { return *bindings_.function; }
  const std::vector<Store>& stores() const { return bindings_.stores; }
  bool mentionsInPlace() const { return bindings_.mentionsInPlace; }
  /// Null if the expression is no call, or its callee is unknown or reached by recursion.
  const Summary* summaryOf(const ir::Expr& call) const;
  /// Null unless it is a Local.
  const Binding* bindingOf(const ir::Expr& expr) const {
    const bool isLocal = expr.kind == ir::ExprKind::Local && size_t(expr.integer) < bindings_.locals.size();
    return isLocal ? &bindings_.locals[expr.integer] : nullptr;
  }

  const Region* regionOf(const ir::Expr& place) const;
  const Region* targetOf(const ir::Expr& address) const;
  std::optional<ir::Poly> linearOf(const ir::Expr& expr) const;
  /// Whether the place is all of its region, and not an element or section of it.
  bool isWhole(const ir::Expr& place) const;
  /// Whether the address is that of its region's start.
  bool isStart(const ir::Expr& address) const;
  /// Whether it lies behind a local pointer that only holds what this function allocates.
  bool isFresh(const Region* region) const;

  /// Null for the `this` of a Construct, and for a missing argument.
  static const ir::Expr* argumentFor(const ir::Expr& call, uint32_t parameter);
  /// Whether callers have a name of their own for a region of this function: it lies behind a parameter.
  bool isBehindParameter(const Region* region) const;
  /// This function's name for a region of the callee. One that isn't behind a parameter keeps its name.
  const Region* fromCallee(const ir::Expr& call, const Summary& callee, const Region* region) const;

 private:
  const Region* heapOf(const ir::Expr& allocation) const;
  const Region* targetOfCall(const ir::Expr& call) const;
  const Region* targetOfBuiltin(const ir::Expr& call) const;
  const Region* selfOf(const ir::Expr& construct) const;
  std::optional<ir::Poly> linearOfBinary(const ir::Expr& expr) const;

  const Bindings& bindings_;
  const Globals& globals_;
};

inline bool isAllocation(const ir::Expr& call) {
  using enum ir::Builtin;
  return call.builtin == Allocate || call.builtin == AllocateZeroed || call.builtin == AllocateArray ||
         call.builtin == Reallocate || call.builtin == New;
}
inline bool isPointer(const ir::Expr& expr) { return expr.type->kind == ir::TypeKind::Pointer; }
/// Whether a call may read or write through it. Front ends don't always know an address's type.
inline bool isAddress(const ir::Expr& expr) { return isPointer(expr) || expr.kind == ir::ExprKind::AddressOf; }
/// Whether an Index goes through a pointer and not into an array.
inline bool indexesPointer(const ir::Expr& index) { return isAddress(index.operands.front()); }

}  // namespace mpils::flow
