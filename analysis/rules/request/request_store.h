// Where requests are kept, and what each statement does to one such place. request_flow.h follows these events.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/flow/facts.h"

namespace mpils::rules {

/// A variable or field that holds requests, or points to them. All objects of a type share a field's store.
struct RequestStore {
  ir::ExprKind kind = ir::ExprKind::Local;
  const ir::Function* function = nullptr;  ///< Of a Local.
  Name name;                               ///< Of a Global or field, or of a COMMON block.
  int64_t number = 0;                      ///< The index of a Local, or the offset of a field.
  std::string displayName;
  bool isOneObject = true;
  bool isScalar = false;

  /// Whether the Local, Global or Member `expr` of `owner` is this store.
  bool isNamedBy(const ir::Function& owner, const ir::Expr& expr) const;
  friend bool operator==(const RequestStore& left, const RequestStore& right) {
    return std::tie(left.kind, left.function, left.name, left.number) ==
           std::tie(right.kind, right.function, right.name, right.number);
  }
};

/// The stores that the program's calls start or complete requests in, in order of first use.
std::vector<RequestStore> findRequestStores(const flow::Facts& facts);

/// The MPI calls that name a store which this one does, also by way of their callers.
std::vector<ir::Site> callsSharingRequests(const flow::Facts& facts, ir::Site one);

/// An element of a store counted from 0; empty if it is not a constant.
using Slot = std::optional<int64_t>;
/// The parameters of a function that point into the store.
using StoreBindings = std::map<size_t, Slot>;

struct RequestEvent {
  enum class Kind : uint8_t {
    Post,
    Wait,  ///< Completes the slot, or `count` slots.
    WaitAny,
    MayComplete,  ///< A test, a cancel or a free.
    SetNull,
    Discard,   ///< The store is declared, allocated or freed.
    Finalize,  ///< Nothing can complete a request afterwards.
    Call,
  };
  Kind kind = Kind::Post;
  const ir::Expr* expr = nullptr;
  Slot slot;
  std::optional<int64_t> count = 1;
  const ir::Function* callee = nullptr;
  StoreBindings bindings;
};

/// The events of each node of the function's graph, in order. Empty if the store is used in a way that can't be
/// followed: copied, handed to code that is not here, or made persistent.
std::optional<std::vector<std::vector<RequestEvent>>> findRequestEvents(const flow::Facts& facts,
                                                                        const RequestStore& store,
                                                                        const ir::Function& function,
                                                                        const StoreBindings& bindings);

}  // namespace mpils::rules
