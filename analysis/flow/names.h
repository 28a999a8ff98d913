// Gives the places of one function their regions. It sees through local pointers and references that only ever point
// into one region, and carries a callee's regions over to its caller.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "analysis/flow/effects.h"
#include "analysis/flow/region_table.h"

namespace mpils::flow {

/// One pointer, or other value, that is stored: by an assignment, a declaration or a return.
struct Store {
  const ir::Expr* place = nullptr;  ///< Null for a return.
  const ir::Expr* value = nullptr;
};

class Names {
 public:
  /// Gives the callee's Names, or null if it is unknown or, in recursion, not ready.
  using CalleeNames = std::function<const Names*(const ir::Expr& call)>;

  Names(const ir::Function& function, RegionTable& table, CalleeNames calleeNames);

  const ir::Function& function() const { return function_; }
  RegionTable& table() const { return table_; }
  const Names* calleeNames(const ir::Expr& call) const { return calleeNames_(call); }
  const std::vector<Store>& stores() const { return stores_; }
  bool mentionsInPlace() const { return mentionsInPlace_; }

  const Region* regionOf(const ir::Expr& place) const;
  const Region* targetOf(const ir::Expr& address) const;
  std::optional<Linear> linearOf(const ir::Expr& expr) const;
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
  const Region* fromCallee(const ir::Expr& call, const Names& callee, const Region* region) const;

 private:
  struct LocalFacts {
    std::vector<const ir::Expr*> values;  ///< All that are assigned to it, steps aside.
    bool isStepped = false;               ///< By `++`, `+=` or a DO.
    bool isAddressTaken = false;
    bool isFresh = false;
    bool aliasIsStart = false;
    bool aliasIsWhole = false;
    const Region* alias = nullptr;  ///< What it always points into.
    std::optional<int64_t> constant;
  };

  void scan(const ir::Stmt& stmt);
  void scan(const ir::Expr& expr);
  void noteStore(const ir::Expr& place, const ir::Expr& value);
  void resolve(uint32_t local);
  void resolveResult();
  const LocalFacts* factsOf(const ir::Expr& expr) const;
  const Region* targetOfCall(const ir::Expr& call) const;
  const Region* targetOfBuiltin(const ir::Expr& call) const;
  const Region* selfOf(const ir::Expr& construct) const;
  std::optional<Linear> linearOfBinary(const ir::Expr& expr) const;

  const ir::Function& function_;
  RegionTable& table_;
  CalleeNames calleeNames_;
  std::vector<const Region*> regions_;
  std::vector<LocalFacts> locals_;
  std::vector<Store> stores_;
  std::vector<const ir::Expr*> indexedPointers_;
  std::unordered_set<const Region*> arrays_;  ///< Targets that are indexed, of which `*p` is one element.
  std::unordered_map<const ir::Expr*, Store> constructed_;
  const Region* returned_ = nullptr;  ///< What the result points into.
  bool returnsFresh_ = false;
  bool mentionsInPlace_ = false;
};

inline bool isPointer(const ir::Expr& expr) { return expr.type->kind == ir::TypeKind::Pointer; }
/// Whether a call may read or write through it. Front ends don't always know an address's type.
inline bool isAddress(const ir::Expr& expr) { return isPointer(expr) || expr.kind == ir::ExprKind::AddressOf; }
/// Whether an Index goes through a pointer and not into an array.
inline bool indexesPointer(const ir::Expr& index) { return isAddress(index.operands.front()); }

}  // namespace mpils::flow
