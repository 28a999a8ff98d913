// Facts that hold for any number of ranks, in any function: control flow, memory, liveness and spread.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <typeindex>
#include "analysis/flow/cfg.h"
#include "analysis/flow/effects.h"
#include "analysis/flow/outside.h"
#include "analysis/flow/spread.h"
#include "analysis/ir/program.h"

namespace mpils::flow {

struct Summary;

/// The reads that may see a value, or the writes that may have made it, through callees and callers.
struct Trace {
  std::vector<ir::Site> sites;  ///< Each is an Access::expr.
  bool isComplete = true;       ///< False if unknown code, unknown callers or the budget may hide more.
};

/// Safe to read from any thread. Every function that is passed in must be one of the program's.
class Facts {
 public:
  explicit Facts(const ir::Program& program, std::optional<Outside> outside = std::nullopt);
  ~Facts();

  const ir::Program& program() const { return program_; }
  /// Where a budget ran out. The facts there are unknown.
  std::vector<std::string> notes() const;
  /// Keeps what has been worked out in the store, for later facts to share. It may outlive the program.
  std::shared_ptr<const void> lease() const { return parts_; }

  // Control flow.
  const Cfg& cfg(const ir::Function& function) const;
  /// Every MPI call of the program, in order of function and text.
  std::span<const ir::Site> mpiCalls() const;
  /// The calls of `function` in the program.
  std::span<const ir::Site> callersOf(const ir::Function& function) const;
  /// Whether code that is not at hand may call it: a root of library code, or one whose address is taken.
  bool hasUnknownCallers(const ir::Function& function) const;
  /// The function that a Call or Construct surely runs, or null.
  const ir::Function* calleeOf(const ir::Expr& call) const;

  // Memory. A local pointer that only ever points into one region is seen through.
  const Region* regionOf(const ir::Function& function, const ir::Expr& place) const;
  /// What an address, such as a buffer argument, points into.
  const Region* targetOf(const ir::Function& function, const ir::Expr& address) const;
  /// The caller's name for a region of the function that `call` surely runs. Null if it has none.
  const Region* fromCallee(const ir::Function& caller, const ir::Expr& call, const Region* region) const;
  /// An integer expression that is linear in variables, whose regions' ids are the atoms. Those that are set once, to a
  /// constant, are replaced by it.
  std::optional<ir::Poly> linearOf(const ir::Function& function, const ir::Expr& expr) const;
  /// With nested statements and callees, in the terms of `function`.
  const Effects& effectsOf(const ir::Function& function, const ir::Stmt& stmt) const;
  /// For an MPI call, Access::expr tells which argument each access belongs to; a buffer's range follows its count.
  Effects effectsOf(const ir::Function& function, const ir::Expr& expr) const;
  const Effects& effectsOf(const ir::Function& function, NodeId node) const;
  /// What a caller can notice of it.
  const std::shared_ptr<const Summary>& interfaceOf(const ir::Function& function) const;
  const Effects& summaryOf(const ir::Function& function) const;
  /// Also for regions of different functions.
  bool mayOverlap(const Region* left, const Region* right) const;
  /// Compares ranges too, which is right only if their variables have the same values at both accesses.
  bool mayOverlap(const Access& left, const Access& right) const;
  /// Whether the code may read, or write, some of `memory`. Allows for unknown calls and for ranges that it changes.
  bool mayRead(const Effects& code, const Access& memory) const;
  bool mayWrite(const Effects& code, const Access& memory) const;
  /// Whether one may write what the other touches, so that their order matters. Looks at memory only.
  bool conflict(const Effects& left, const Effects& right) const;
  /// Whether it may be touched where the code doesn't say: volatile, a window, a persistent request's buffer, and
  /// for cautious facts whatever an escaped address leads to.
  bool isExposed(const Region* region) const;

  // Liveness and lineage.
  Trace readsAfter(const ir::Function& function, NodeId node, const Region* region) const;
  Trace writesBefore(const ir::Function& function, NodeId node, const Region* region) const;
  bool isLiveAfter(const ir::Function& function, NodeId node, const Region* region) const;
  /// The MPI calls that the value of a place feeds, or came from, by way of a few assignments. Nearest first.
  std::vector<ir::Site> callsFedBy(ir::Site place) const;
  std::vector<ir::Site> callsBehind(ir::Site place) const;

  // Spread, joined over all calls of the function.
  /// Of an expression's value when it is evaluated; of a place that is assigned, afterwards.
  Spread spreadOf(const ir::Function& function, const ir::Expr& expr) const;
  /// Of what an address argument of a call points to, before the call and after it.
  Spread spreadBefore(const ir::Function& function, const ir::Expr& address) const;
  Spread spreadAfter(const ir::Function& function, const ir::Expr& address) const;
  SpreadDigest spreadsIn(const ir::Function& function) const;
  Guard guardOf(const ir::Function& function, NodeId node) const;
  Guard guardOf(const ir::Function& function, const ir::Stmt& stmt) const;
  /// Also allows for the `&&`, `||` and `?:` around the expression.
  Guard guardOf(ir::Site site) const;

  /// What `compute` makes of these facts alone, worked out once for all who ask. `Result` names the question.
  template <class Result>
  const Result& derived(Result (*compute)(const Facts&)) const {
    return *static_cast<const Result*>(
        derived(typeid(Result), [&] { return std::make_shared<const Result>(compute(*this)); }));
  }

 private:
  const void* derived(std::type_index question, const std::function<std::shared_ptr<const void>()>& compute) const;

  struct Parts;
  const ir::Program& program_;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace mpils::flow
