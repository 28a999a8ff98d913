#include "analysis/flow/interpreter.h"

#include <algorithm>
#include <set>

namespace mpils::flow {

using ir::Expr;
using ir::StmtKind;

namespace {

constexpr int roundsBeforeWidening = 12;
constexpr int64_t stepsForAnyFunction = 5'000'000;
constexpr int64_t stepsForEachNode = 2000;

}  // namespace

Interpreter::Interpreter(SpreadAnalysis& analysis, SpreadAnalysis::PerFunction& owner, Activation& activation,
                         std::vector<SpreadAnalysis::Visit*>& callees)
    : analysis_(analysis),
      values_(*analysis.values_),
      activation_(activation),
      function_(*owner.function),
      callees_(callees),
      cfg_(owner.memory->cfg),
      names_(analysis.memory_.names(function_)),
      slots_(owner.memory->slots()),
      environment_(*owner.environment),
      wiring_(*owner.wiring) {}

// Nodes run in order. When a back edge brings something new, everything since the loop's head is undone and run again,
// so the code after a loop, and what is recorded, see only settled states.
void Interpreter::run() {
  activation_.seedsDiffer = activation_.entry->seedsDiffer;
  waiting_[0] = State{activation_.entry->values};
  while (!waiting_.empty() && steps_ <= stepsForAnyFunction + stepsForEachNode * std::ssize(cfg_.nodes())) {
    const NodeId id = cfg_.order()[waiting_.begin()->first];
    const auto isBackEdge = [&](NodeId from) { return cfg_.positionOf(from) >= cfg_.positionOf(id); };
    if (std::ranges::any_of(cfg_[id].predecessors, isBackEdge)) enterLoop(loops_[id]);
    state_ = std::move(*waiting_.extract(waiting_.begin()).mapped());
    runNode(id);
    const std::vector<NodeId>& successors = cfg_[id].successors;
    for (size_t index = 0; index < successors.size(); ++index) {
      State state = index + 1 == successors.size() ? std::exchange(state_, {}) : state_;
      const bool isTaken = cfg_[id].kind != NodeKind::Branch || takeSide(state, id, index);
      if (isTaken && !send(std::move(state), successors[index])) break;
    }
  }
  finish();
}

void Interpreter::finish() {
  std::vector<Observation> all = std::move(activation_.observations);
  activation_.isAbandoned = !waiting_.empty();
  if (activation_.isAbandoned) return;
  activation_.findOutcome();
  std::ranges::stable_sort(all, {}, &Observation::key);
  std::vector<Observation>& kept = activation_.observations;
  kept.reserve(all.size());
  for (const Observation& each : all) {
    if (kept.empty() || kept.back().key() != each.key()) kept.push_back(each);
    kept.back().value = values_.join(kept.back().value, each.value);
  }
  kept.shrink_to_fit();
  for (const Observation& each : kept) {
    const Spread& value = values_[each.value];
    activation_.digest.add({value.differs(), value.fromSize});
  }
  std::vector<Guard>& guards = activation_.guards;
  activation_.guardIndices.assign(cfg_.nodes().size(), UINT32_MAX);
  for (const auto& [node, index] : guardsMet_) {
    const Guard* earlier = activation_.guardOf(node);
    if (earlier) guards.push_back(join(*earlier, guards[index]));
    activation_.guardIndices[node] = earlier ? guards.size() - 1 : index;
  }
}

void Interpreter::enterLoop(Loop& loop) {
  steps_ += waiting_.size() * (1 + slots_.size() / 64);
  loop.waiting = waiting_;
  loop.observationCount = activation_.observations.size();
  loop.guardCount = guardsMet_.size();
  loop.calleeCount = activation_.settledCalls.size();
  if (loop.carried) merge(waiting_.begin()->second, *loop.carried);
}

/// False if it has gone back to the head of a loop.
bool Interpreter::send(State state, NodeId to) {
  std::erase_if(state.conditions, [&](const Condition& condition) { return condition.until == to; });
  const uint32_t position = cfg_.positionOf(to);
  if (position > cfg_.positionOf(node_)) {
    merge(waiting_[position], std::move(state));
    return true;
  }
  Loop& loop = loops_[to];
  const std::optional<State> before = loop.carried;
  merge(loop.carried, std::move(state));
  for (size_t slot = 0; loop.rounds >= roundsBeforeWidening && slot < slots_.size(); ++slot) {
    if (loop.carried->values[slot] != before->values[slot]) loop.carried->values[slot] = SpreadTable::unknown;
  }
  if (loop.rounds >= 2 * roundsBeforeWidening) {
    for (Condition& condition : loop.carried->conditions) condition.test = SpreadTable::unknown;
  }
  if (loop.carried == before) return true;
  ++loop.rounds;
  if (loop.waiting.empty()) {
    // A jump into the loop's middle has passed its head by.
    waiting_[position] = loop.carried;
    return true;
  }
  waiting_ = loop.waiting;
  activation_.observations.resize(std::min(loop.observationCount, activation_.observations.size()));
  guardsMet_.resize(std::min(loop.guardCount, guardsMet_.size()));
  activation_.settledCalls.resize(std::min(loop.calleeCount, activation_.settledCalls.size()));
  return false;
}

void Interpreter::merge(std::optional<State>& into, State state) {
  if (!into) {
    into = std::move(state);
    return;
  }
  steps_ += slots_.size() / 16;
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
  const std::vector<Effects>& effects = activation_.memory->nodes;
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
  if (guardingConditions_ == state_.conditions) return;
  guardingConditions_ = state_.conditions;
  guard_ = activation_.entry->guard;
  control_ = values_[activation_.entry->control];
  for (const Condition& condition : state_.conditions) {
    const Node& branch = cfg_[condition.branch];
    const Spread& test = values_[condition.test];
    const Expr* where = branch.stmt->exprs.empty() ? nullptr : &branch.stmt->exprs.front();
    guard_ = narrow(guard_, test, condition.side, {&function_, where});
    control_ = combine(control_, test);
  }
  control_.since = {};
  if (activation_.guards.empty() || activation_.guards.back() != guard_) activation_.guards.push_back(guard_);
}

void Interpreter::noteSteering(NodeId branch) {
  if (analysis_.calls_.isCautious() && (test_.fromArguments || test_.fromInput || test_.fromSetting))
    steering_[cfg_[branch].postDominator][branch] = test_;
}

/// What was set on some ways only depends on the input that chose the way.
void Interpreter::markSteered(NodeId join) {
  const auto found = steering_.find(join);
  if (found == steering_.end()) return;
  const std::vector<Effects>& effects = activation_.memory->nodes;
  for (const auto& [branch, test] : found->second) {
    std::set<SlotId> written;
    for (size_t side = 0; side < cfg_[branch].successors.size(); ++side) {
      for (const NodeId id : cfg_.controlledBy(branch, side)) {
        steps_ += 1 + std::ssize(effects[id].writes);
        for (const Access& write : effects[id].writes) {
          written.insert(slots_.find(write.region));
          written.insert(slots_.below(write.region).begin(), slots_.below(write.region).end());
        }
      }
    }
    written.erase(noSlot);
    for (const SlotId slot : written) {
      Spread value = values_[state_.values[slot]];
      if (value.kind == SpreadKind::Unknown || value.kind == SpreadKind::Undefined || value.meaning != Meaning::None)
        continue;
      value.fromArguments |= test.fromArguments;
      value.fromInput |= test.fromInput;
      value.fromSetting |= test.fromSetting;
      putSlot(slot, value);
    }
  }
}

void Interpreter::runNode(NodeId id) {
  ++steps_;
  node_ = id;
  markSteered(id);
  findGuard();
  guardsMet_.emplace_back(id, activation_.guards.size() - 1);
  const Node& node = cfg_[id];
  if (node.kind == NodeKind::Exit) activation_.exit = state_.values;
  if (node.kind == NodeKind::Entry && function_.hasErrors) forgetGlobals();
  if (!node.stmt) return;
  if (node.kind == NodeKind::Branch) {
    const bool isCounted = node.stmt->kind == StmtKind::Do;
    test_ = isCounted ? load(names_.regionOf(node.stmt->exprs.front())) : asTest(evaluate(node.exprs.front()));
    noteSteering(id);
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
    initialise({regions::result(function_), true, &exprs[0]}, exprs[0]);
  } else {
    for (const Expr& expr : exprs) evaluate(expr);
  }
}

}  // namespace mpils::flow
