// Finds every value's spread, top-down from `main` and from each function that unknown code may call.
//
// A function is interpreted once for each of a few entries, and once for all further ones together, so the work stays
// in proportion to the program. Budgets are per function: a call of one that is too wide or too costly only makes what
// it writes unknown, and its callees are then interpreted from an unknown state.
//
// Invariants:
//   - One entry of a function always leads to one activation, so asking again changes nothing.
//   - Trying a remembered activation makes a prefix of the calls that interpreting would. So the incremental result
//     equals the fresh one.
//   - Only activations that a root reaches by settled calls are published.
#pragma once

#include "analysis/flow/activation.h"
#include "analysis/flow/environment.h"
#include "analysis/flow/wiring.h"

namespace mpils::flow {

class SpreadAnalysis {
 public:
  SpreadAnalysis(const CallGraph& calls, const Memory& memory);

  Spread at(const ir::Function& function, const ir::Expr& expr, Moment moment) const;
  Guard guardOf(const ir::Function& function, NodeId node) const;
  SpreadDigest digestOf(const ir::Function& function) const;
  /// The functions in which nothing is known, callers first.
  const std::vector<const ir::Function*>& unfollowed() const { return unfollowed_; }

 private:
  friend class Interpreter;

  /// An activation in this program.
  struct Visit {
    std::shared_ptr<const Activation> activation;
    std::vector<Visit*> callees;  ///< For each of its calls; null if it was not followed.
    bool isPublished = false;
    ir::Site condition;  ///< Of the first caller's guard.
  };
  struct PerFunction {
    const ir::Function* function = nullptr;
    const FunctionMemory* memory = nullptr;
    uint64_t signature = 0;  ///< As in Activation::Call.
    std::shared_ptr<const Environment> environment;
    std::unique_ptr<Wiring> wiring;
    std::vector<std::unique_ptr<Visit>> visits;  ///< Those past the first few each stand for all further entries.
    boost::unordered_flat_map<uint64_t, Visit*> visitsByEntry;
    std::vector<const Visit*> published;
    bool hasUnfollowedCall = false;
    bool isLost = false;  ///< An activation was abandoned, and the others say nothing about it.
  };

  /// Null if the call is not followed.
  Visit* activate(PerFunction& callee, const std::shared_ptr<const Entry>& entry);
  Entry widen(const PerFunction& callee, Entry entry);
  Visit* recallOrInterpret(PerFunction& callee, const std::shared_ptr<const Entry>& entry);
  bool replay(const Activation& known, Visit& visit);
  void start(PerFunction& root, bool isProgram);
  ValueId initialValue(const Region* region, const ir::Function& main);
  void publish(Visit& root);
  void giveUp(PerFunction& function);
  const std::vector<const Visit*>& publishedIn(const ir::Function& function) const;

  const ir::Program& program_;
  const CallGraph& calls_;
  const Memory& memory_;
  const std::shared_ptr<SpreadPool> pool_ = SpreadPool::current();
  boost::unordered_flat_map<Name, PerFunction> functions_;  ///< Complete from the start.
  std::vector<const ir::Function*> unfollowed_;
  /// These serve the constructor.
  std::optional<SpreadTable> values_;
  std::optional<RankHolders> holders_;
  int depth_ = 0;
  bool seedsDiffer_ = false;
};

}  // namespace mpils::flow
