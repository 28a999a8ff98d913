// Runs one Activation on spreads instead of values, until its loops settle.
#pragma once

#include <map>

#include "analysis/flow/spread_algebra.h"
#include "analysis/flow/spread_analysis.h"

namespace mpils::flow {

class Interpreter {
 public:
  /// `callees` gets an element for each of the activation's calls.
  Interpreter(SpreadAnalysis& analysis, SpreadAnalysis::PerFunction& owner, Activation& activation,
              std::vector<SpreadAnalysis::Visit*>& callees);
  void run();

 private:
  /// A test that ranks may have answered differently, and whose ways have not met again.
  struct Condition {
    NodeId branch = noNode;
    NodeId until = noNode;
    std::optional<bool> side;
    ValueId test = SpreadTable::unknown;

    friend bool operator==(const Condition&, const Condition&) = default;
  };
  struct State {
    std::vector<ValueId> values;
    std::vector<Condition> conditions;

    friend bool operator==(const State&, const State&) = default;
  };
  /// The states that have reached nodes which are yet to run, by position in the order.
  using Waiting = std::map<uint32_t, std::optional<State>>;
  /// What comes back to a loop's head, and how things stood when the head last ran.
  struct Loop {
    std::optional<State> carried;
    int rounds = 0;
    Waiting waiting;
    size_t observationCount = 0;
    size_t guardCount = 0;
    size_t calleeCount = 0;
  };
  /// Where a value is stored.
  struct Destination {
    const Region* region = nullptr;
    bool isWhole = false;
    const ir::Expr* cause = nullptr;
  };

  // Control flow: interpreter.cpp.
  void enterLoop(Loop& loop);
  bool send(State state, NodeId to);
  void runNode(NodeId id);
  void runStatement(const Node& node);
  bool takeSide(State& state, NodeId branch, size_t successor);
  bool sendsRanksAway(NodeId branch, size_t successor) const;
  void merge(std::optional<State>& into, State state);
  void findGuard();
  void noteSteering(NodeId branch);
  void markSteered(NodeId join);
  void finish();

  // Expressions and stores: interpreter_expr.cpp.
  Spread evaluate(const ir::Expr& expr);
  Spread compute(const ir::Expr& expr);
  Spread evaluateAll(const ir::Expr& expr);
  Spread evaluateBinary(const ir::Expr& expr);
  Spread evaluateUnder(const Spread& test, bool side, const ir::Expr& expr);
  /// How the choice of element varies.
  Spread locate(const ir::Expr& place);
  Spread load(const Region* region) const;
  Spread loadAt(const Region* region, const Spread& location) const;
  /// The value of an operand, or for an address, of what it points to.
  Spread contentOf(const ir::Expr& operand);
  Spread assign(const ir::Expr& assignment);
  void initialise(const Destination& to, const ir::Expr& value);
  void copyBelow(const Destination& to, const ir::Expr& value, const Spread& spread);
  Spread underGuard(const Destination& to, const Spread& old, Spread value) const;
  /// Stores what the ranks that are here have computed, in the region and its fields.
  void store(const Destination& to, const Spread& value);
  void storeSlot(const Destination& to, const Spread& value);
  /// Stores a value that already allows for the guard.
  void put(const Region* region, const Spread& value);
  void putSlot(SlotId slot, const Spread& value);
  void storeThrough(const ir::Expr& address, const Spread& value, const ir::Expr& cause);
  void forget(const Region* region);
  void forgetGlobals();
  void observe(const ir::Expr& expr, Moment moment, const Spread& value);
  ir::Site siteOf(const ir::Expr& expr) const { return {&function_, &expr}; }

  // Calls: interpreter_calls.cpp and interpreter_mpi.cpp.
  Spread call(const ir::Expr& call);
  Entry entryFor(const ir::Expr& call, const FunctionMemory& callee);
  Entry essentialsOf(Entry entry, const FunctionMemory& callee);
  /// Null if it is not followed, as always without an entry.
  const Activation* activate(SpreadAnalysis::PerFunction& callee, const std::shared_ptr<const Entry>& entry);
  void takeResults(const ir::Expr& call, const Activation& callee, const Entry& entry);
  void forgetWritesOf(const ir::Expr& call, const Summary& callee);
  Spread callUnknown(const ir::Expr& call);
  Spread callBuiltin(const ir::Expr& call);
  Spread callPure(const ir::Expr& call);
  Spread callFilling(const ir::Expr& call);
  Spread callVector(const ir::Expr& call);
  Spread callMpi(const ir::Expr& call);
  Spread resultOf(const ir::Expr& call, size_t index, const std::vector<Spread>& arguments);
  void receive(const ir::Expr& call, size_t index, const std::vector<Spread>& arguments);

  SpreadAnalysis& analysis_;
  SpreadTable& values_;
  Activation& activation_;
  const ir::Function& function_;
  std::vector<SpreadAnalysis::Visit*>& callees_;
  const Cfg& cfg_;
  const Names names_;
  const Slots& slots_;
  const Environment& environment_;
  Wiring& wiring_;

  int64_t steps_ = 0;
  boost::unordered_flat_map<std::pair<Name, uint64_t>, uint32_t> callIndices_;  ///< By callee and entry.
  std::vector<std::pair<NodeId, uint32_t>> guardsMet_;
  std::optional<std::vector<Condition>> guardingConditions_;  ///< Those that `guard_` and `control_` are for.

  Waiting waiting_;
  std::unordered_map<NodeId, Loop> loops_;
  /// For cautious facts: the branches that an input decides, with their tests, by where their ways meet again.
  std::unordered_map<NodeId, std::map<NodeId, Spread>> steering_;
  State state_;
  NodeId node_ = noNode;
  Guard guard_;
  Spread control_;
  Spread test_;            ///< Of the Branch that has just run.
  Spread returnedTarget_;  ///< What the pointer that the latest call returned points to.
};

}  // namespace mpils::flow
