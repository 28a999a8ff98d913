// What the local variables of one function are bound to: the pointers that only ever point into one region, and the
// integers that only ever hold one value. Flow-insensitive.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include "analysis/flow/globals.h"
#include "analysis/flow/summary.h"

namespace mpils::flow {

/// One pointer, or other value, that is stored: by an assignment, a declaration or a return.
struct Store {
  const ir::Expr* place = nullptr;  ///< Null for a return.
  const ir::Expr* value = nullptr;
};

struct Binding {
  const Region* region = nullptr;
  uint32_t assignments = 0;  ///< Steps aside.
  bool isStepped = false;    ///< By `++`, `+=` or a DO.
  bool isAddressTaken = false;
  bool isFresh = false;  ///< Holds only what the function allocates.
  bool aliasIsStart = false;
  bool aliasIsWhole = false;
  const Region* alias = nullptr;  ///< What it always points into.
  std::optional<int64_t> constant;
};

/// By the name of a Call or Construct, and whether it is virtual. Unknown and recursive callees are missing.
using Callees = boost::unordered_flat_map<std::pair<Name, bool>, std::shared_ptr<const Summary>>;

struct Bindings {
  const ir::Function* function = nullptr;
  Callees callees;
  std::vector<Binding> locals;
  std::vector<Store> stores;
  boost::unordered_flat_set<const Region*> arrays;  ///< Targets that are indexed, of which `*p` is one element.
  boost::unordered_flat_map<const ir::Expr*, Store> constructed;
  boost::unordered_flat_map<const ir::Expr*, uint32_t> allocations;  ///< Numbers each call that may allocate, from 1.
  const Region* returned = nullptr;                                  ///< As in Summary.
  bool returnsFresh = false;
  bool mentionsInPlace = false;
};

Bindings bind(const ir::Function& function, Callees callees, const Globals& globals);

}  // namespace mpils::flow
