#include "analysis/flow/interpreter.h"

#include <algorithm>

namespace mpils::flow {

using ir::Expr;
using ir::StmtKind;

namespace {

constexpr int passesBeforeWidening = 6;
constexpr int maxPasses = 40;

}  // namespace

Interpreter::Interpreter(SpreadAnalysis& analysis, Activation& activation)
    : analysis_(analysis),
      values_(analysis.values_),
      activation_(activation),
      function_(*activation.function),
      cfg_(*analysis.memory_.of(function_).cfg),
      names_(*analysis.memory_.of(function_).names),
      slots_(analysis.of(function_).slots) {}

void Interpreter::run() {
  std::vector<std::optional<State>> carried(cfg_.nodes().size());
  for (int pass = 0; runPass(carried, pass) && !analysis_.gaveUp_; ++pass) {
    if (pass < maxPasses) continue;
    for (std::optional<State>& state : carried) {
      if (state) std::ranges::fill(state->values, SpreadTable::unknown);
    }
    analysis_.gaveUp_ |= pass > 2 * maxPasses;
  }
}

/// `carried` holds what comes back to the head of each loop. Returns whether that changed.
bool Interpreter::runPass(std::vector<std::optional<State>>& carried, int pass) {
  activation_.observations.clear();
  activation_.guards.clear();
  activation_.callees.clear();
  std::vector<std::optional<State>> waiting(cfg_.nodes().size());
  waiting[Cfg::entry] = State{activation_.entry};
  bool changed = false;
  const auto send = [&](NodeId from, NodeId to, State state) {
    std::erase_if(state.conditions, [&](const Condition& condition) { return condition.until == to; });
    if (cfg_.positionOf(to) > cfg_.positionOf(from)) return merge(waiting[to], std::move(state));
    const std::optional<State> before = carried[to];
    // Later passes know more, so the first ones' guesses are dropped. After that a state may only grow.
    if (pass < 2 && cfg_[to].predecessors.size() == 2) carried[to].reset();
    merge(carried[to], std::move(state));
    for (size_t slot = 0; before && pass >= passesBeforeWidening && slot < slots_.size(); ++slot) {
      if (carried[to]->values[slot] != before->values[slot]) carried[to]->values[slot] = SpreadTable::unknown;
    }
    changed |= carried[to] != before;
  };
  for (const NodeId id : cfg_.order()) {
    if (carried[id]) merge(waiting[id], *carried[id]);
    if (!waiting[id]) continue;
    state_ = *std::exchange(waiting[id], std::nullopt);
    runNode(id);
    const std::vector<NodeId>& successors = cfg_[id].successors;
    for (size_t index = 0; index < successors.size(); ++index) {
      State state = index + 1 == successors.size() ? std::exchange(state_, {}) : state_;
      if (cfg_[id].kind != NodeKind::Branch || takeSide(state, id, index))
        send(id, successors[index], std::move(state));
    }
  }
  return changed;
}

void Interpreter::merge(std::optional<State>& into, State state) {
  if (!into) {
    into = std::move(state);
    return;
  }
  analysis_.steps_ += slots_.size() / 16;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (into->values[slot] != state.values[slot])
      into->values[slot] = values_.join(into->values[slot], state.values[slot]);
  }
  for (Condition& condition : into->conditions) {
    const auto other = std::ranges::find(state.conditions, condition.branch, &Condition::branch);
    if (other == state.conditions.end() || other->side != condition.side) condition.side.reset();
    if (other == state.conditions.end()) continue;
    condition.test = values_.join(condition.test, other->test);
    state.conditions.erase(other);
  }
  for (Condition& condition : state.conditions) {
    condition.side.reset();
    into->conditions.push_back(condition);
  }
  std::ranges::sort(into->conditions, {}, &Condition::branch);
}

bool Interpreter::sendsRanksAway(NodeId branch, size_t successor) const {
  if (!cfg_.reachesExit(branch) || cfg_.reachesExit(cfg_[branch].successors[successor])) return false;
  const std::vector<Effects>& effects = analysis_.memory_.of(function_).nodes;
  return std::ranges::any_of(cfg_.controlledBy(branch, successor), [&](NodeId id) {
    const Behaviour& does = effects[id].does;
    return does.communicates || (does.callsMpi && does.ends && !cfg_[id].successors.empty());
  });
}

/// False if only a run with one rank goes that way.
bool Interpreter::takeSide(State& state, NodeId branch, size_t successor) {
  const bool isTwoWay = cfg_[branch].stmt->kind != StmtKind::Switch;
  if (isTwoWay && test_.meaning == (successor == 0 ? Meaning::IsAlone : Meaning::IsNotAlone)) return false;
  std::erase_if(state.conditions, [&](const Condition& condition) { return condition.branch == branch; });
  if (test_.kind == SpreadKind::Same && test_.comm.isWorld() && !test_.isPresumed) return true;
  Condition condition{branch, cfg_[branch].postDominator, std::nullopt, values_.intern(test_)};
  if (isTwoWay) condition.side = successor == 0;
  const bool isByRank = test_.kind == SpreadKind::RankFunction && test_.meaning != Meaning::OnlyIfRank;
  if (isTwoWay && isByRank && sendsRanksAway(branch, 1 - successor)) {
    condition.until = noNode;
    activation_.losesRanks = true;
  }
  state.conditions.insert(std::ranges::upper_bound(state.conditions, branch, {}, &Condition::branch), condition);
  return true;
}

void Interpreter::findGuard() {
  guard_ = activation_.guard;
  control_ = activation_.control;
  for (const Condition& condition : state_.conditions) {
    const Node& branch = cfg_[condition.branch];
    const Spread& test = values_[condition.test];
    const Expr* where = branch.stmt->exprs.empty() ? nullptr : &branch.stmt->exprs.front();
    guard_ = narrow(guard_, test, condition.side, {&function_, where});
    control_ = combine(control_, test);
  }
  control_.since = {};
}

void Interpreter::runNode(NodeId id) {
  ++analysis_.steps_;
  node_ = id;
  findGuard();
  activation_.guards.emplace_back(id, guard_);
  const Node& node = cfg_[id];
  if (node.kind == NodeKind::Exit) activation_.exit = state_.values;
  if (node.kind == NodeKind::Entry && function_.hasErrors) forgetGlobals();
  if (!node.stmt) return;
  if (node.kind == NodeKind::Branch) {
    const bool isCounted = node.stmt->kind == StmtKind::Do;
    test_ = isCounted ? load(names_.regionOf(node.stmt->exprs.front())) : asTest(evaluate(node.exprs.front()));
  } else if (node.kind == NodeKind::LoopStart) {
    Spread range = sameEverywhere();
    for (const Expr& bound : node.exprs.subspan(1)) range = combine(range, evaluate(bound));
    const Expr& variable = node.exprs.front();
    put(names_.regionOf(variable), range);
    observe(variable, Moment::Value, range);
  } else if (node.kind == NodeKind::Plain) {
    runStatement(node);
  } else {
    for (const Expr& expr : node.exprs) evaluate(expr);
  }
}

void Interpreter::runStatement(const Node& node) {
  const std::span<const Expr> exprs = node.exprs;
  if (node.stmt->kind == StmtKind::Opaque) {
    // Code that was lost may have set anything.
    for (SlotId slot = 0; slot < slots_.size(); ++slot) {
      if (!values_[state_.values[slot]].value.isKnown()) state_.values[slot] = SpreadTable::unknown;
    }
    for (const Expr& place : exprs) forget(names_.regionOf(place));
    forgetGlobals();
  } else if (node.stmt->kind == StmtKind::Declare) {
    const Region* variable = names_.regionOf(exprs[0]);
    const ir::TypeKind kind = ir::innermostElement(exprs[0].type)->kind;
    const bool isOpaque =
        kind == ir::TypeKind::Unknown || (kind == ir::TypeKind::Record && function_.language == Language::Cxx);
    put(variable, isOpaque ? Spread{} : Spread{.kind = SpreadKind::Undefined});
    if (exprs.size() > 1 && exprs[1].kind != ir::ExprKind::Absent) initialise({variable, true, &exprs[0]}, exprs[1]);
    observe(exprs[0], Moment::Value, load(variable));
  } else if (node.stmt->kind == StmtKind::Return && !exprs.empty()) {
    initialise({names_.table().result(function_), true, &exprs[0]}, exprs[0]);
  } else {
    for (const Expr& expr : exprs) evaluate(expr);
  }
}

}  // namespace mpils::flow
