// A loop's body is run again and again, forgetting what it changes, until one run stands for all iterations.
#include <algorithm>
#include <utility>

#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"

namespace mpils::parallelize {

using ir::Stmt;
using ir::StmtKind;

namespace {

constexpr int maxPasses = 40;

bool addWriter(Cells& cells, const Cell& cell, const Stmt* loop) {
  SharedValue& slot = cells[cell];
  Value value = slot ? *slot : Value();
  if (std::ranges::binary_search(value.writers, loop)) return false;
  value.isUndefined |= !slot;
  value.writers.insert(std::ranges::lower_bound(value.writers, loop), loop);
  slot = std::make_shared<Value>(std::move(value));
  return true;
}

/// A `for` that steps a pointer is followed like any other loop.
std::optional<ir::CountedLoop> countedByInteger(const flow::Cfg& cfg, const Stmt& loop) {
  const auto counted = cfg.countedLoop(loop);
  return counted && (loop.kind == StmtKind::Do || ir::isInteger(counted->variable->type)) ? counted : std::nullopt;
}

bool runsOnce(const Stmt& loop) {
  return loop.kind == StmtKind::DoWhile && ir::withoutCasts(loop.exprs[0]).kind == ir::ExprKind::Integer &&
         ir::withoutCasts(loop.exprs[0]).integer == 0;
}

bool mayChange(const std::vector<Stmt>& body, const ir::Expr& variable) {
  bool isPassed = false;
  ir::forEachExpr(body, [&](const ir::Expr& expr) {
    isPassed |= expr.kind == ir::ExprKind::AddressOf && ir::isSameExpr(expr.operands[0], variable);
  });
  return isPassed || ir::assignsTo(body, variable);
}

}  // namespace

Interpreter::Checkpoint Interpreter::checkpoint() const {
  return {log_.accesses.size(), log_.renewed.size(),   log_.writes.size(),
          log_.carried.size(),  log_.effects.size(),   log_.sequential.size(),
          trace_.nodes.size(),  trace_.kernels.size(), log_.summarised.size()};
}

void Interpreter::rollBack(const Checkpoint& point) {
  size_t next = 0;
  const auto shrink = [&](auto&... lists) {
    ((lists.erase(lists.begin() + std::min(lists.size(), point[next]), lists.end()), ++next), ...);
  };
  shrink(log_.accesses, log_.renewed, log_.writes, log_.carried, log_.effects, log_.sequential, trace_.nodes,
         trace_.kernels, log_.summarised);
}

States Interpreter::runLoop(const Stmt& loop, States states) {
  if (runsOnce(loop)) {
    States breaks = std::exchange(exits_.breaks, {}), continues = std::exchange(exits_.continues, {});
    states = runBody(loop.body, std::move(states));
    absorb(states, std::exchange(exits_.breaks, std::move(breaks)));
    absorb(states, std::exchange(exits_.continues, std::move(continues)));
    if (isTracing_) trace_.spots[spot_].isLoop = false;
    return states;
  }
  const auto counted = countedByInteger(facts_.cfg(function()), loop);
  States after, sequential;
  for (State& state : states) {
    now_ = &state;
    if (loop.kind == StmtKind::Do) startDo(loop);
    if (counted) set(temporary(counted->first), integer(*counted->variable));
    flush(state);
    auto distributed = counted && mayDistribute(loop) ? tryLoop(loop, *counted, state) : std::nullopt;
    absorb(distributed ? after : sequential, distributed ? std::move(*distributed) : States{std::move(state)});
  }
  if (sequential.empty()) return after;
  log_.sequential.emplace_back(&loop, std::nullopt);
  absorb(after, runIterations(loop, counted, std::move(sequential)));
  return after;
}

void Interpreter::startDo(const Stmt& loop) {
  const Poly first = integer(loop.exprs[1]);
  set(temporary(&loop.exprs[2]), integer(loop.exprs[2]));
  if (loop.exprs.size() > 3) value(loop.exprs[3]);
  store(placeOf(loop.exprs[0]), loop.exprs[0], first);
}

/// C evaluates the limit anew for each iteration.
Interpreter::Counter Interpreter::rangeOf(const Stmt& loop, const ir::CountedLoop& counted) {
  const auto saved = [&](const ir::Expr* expr) {
    const Value kept = held(temporary(expr));
    return kept.number ? *kept.number : symbols().unknown(depth_);
  };
  const Poly start = saved(counted.first);
  const Poly end = loop.kind == StmtKind::Do ? saved(counted.limit) : integer(*counted.limit) + counted.limitOffset;
  return counted.stride < 0 ? Counter{end, start} : Counter{start, end};
}

States Interpreter::runIterations(const Stmt& loop, const std::optional<ir::CountedLoop>& counted, States states) {
  const bool isAttempted = attempt_ && attempt_->kernel.stmt == &loop;
  int weight = 1;
  if (counted && !hasEffects(*counted->limit)) {
    now_ = &states.front();
    const Counter range = rangeOf(loop, *counted);
    flush(states.front());
    const auto first = symbols().number(range.first), last = symbols().number(range.last);
    const bool isShort = first && last && *last - *first < fewIterations;
    if (isShort && !isTracing_ && !isAttempted && states.size() == 1 && counted->stride == 1 &&
        counted->variable->kind == ir::ExprKind::Local && (inFortran() || !mayChange(loop.body, *counted->variable)) &&
        (inFortran() || counted->limit->kind == ir::ExprKind::Integer))
      return runUnrolled(loop, *counted, range, std::move(states));
    const auto count = symbols().number(range.last - range.first);
    weight = count && *count < fewIterations ? 0 : std::max<int>(1, (range.last - range.first).degree());
    if (attempt_ && !isAttempted && !attempt_->indices.empty())
      attempt_->kernel.isTriangular |= (range.last - range.first).mentions(attempt_->indices.back());
  }
  weight_ += weight;
  const int outerGreatest = std::exchange(greatestWeight_, weight_);
  bool trustsCounter = counted && counted->stride && ir::isInteger(counted->variable->type);
  const size_t counters = counters_.size();
  states = repeat(std::move(states), isAttempted ? &loop : nullptr, [&](States heads) {
    counters_.resize(counters);
    Pass pass{.again = std::move(heads)};
    if (counted)
      pass = beginIteration(loop, *counted, std::move(pass.again), trustsCounter);
    else if (loop.kind == StmtKind::While)
      std::tie(pass.again, pass.done) = branch(loop.exprs[0], std::move(pass.again));
    const std::vector<Atom> indices(counters_.begin() + counters, counters_.end());
    pass.again = runBody(loop.body, std::move(pass.again));
    absorb(pass.again, std::exchange(exits_.continues, {}));
    pass.mustRepeat = trustsCounter && !keepsCounter(*counted->variable, indices, pass.again);
    trustsCounter &= !pass.mustRepeat;
    if (isAttempted && (!trustsCounter || !exits_.breaks.empty()))
      hinder(Obstacle::Kind::Dependence, trustsCounter ? "it may end early" : "its body changes the counter");
    finishIteration(loop, pass);
    return pass;
  });
  counters_.resize(counters);
  if (isTracing_) trace_.spots[spot_].weight = greatestWeight_;
  if (isAttempted) attempt_->kernel.weight = greatestWeight_;
  greatestWeight_ = std::max(greatestWeight_, outerGreatest);
  weight_ -= weight;
  return states;
}

bool Interpreter::keepsCounter(const ir::Expr& counter, const std::vector<Atom>& indices, States& states) {
  return std::ranges::all_of(states, [&](State& state) {
    now_ = &state;
    const Pointer place = placeOf(counter);
    const auto offset = place.isExact() ? symbols().number(*place.offset) : std::nullopt;
    const auto value = offset ? held({place.objects[0], *offset}).number : std::nullopt;
    return std::ranges::any_of(indices, [&](Atom index) { return value == Poly::of(index); });
  });
}

Interpreter::Pass Interpreter::beginIteration(const Stmt& loop, const ir::CountedLoop& counted, States heads,
                                              bool trustsCounter) {
  const bool isAttempted = attempt_ && attempt_->kernel.stmt == &loop;
  if (isAttempted) attempt_->indices.clear();
  Pass pass;
  std::vector<Counter> ranges;
  for (State& state : heads) {
    now_ = &state;
    Counter range = rangeOf(loop, counted);
    const Pointer place = placeOf(*counted.variable);
    store(place, *counted.variable, anyValue(counted.variable->type));
    flush(state);
    pass.done.push_back(state);
    const auto offset = place.isExact() ? symbols().number(*place.offset) : std::nullopt;
    if (isAttempted && offset) addWriter(pass.done.back().cells, {place.objects[0], *offset}, &loop);
    if (trustsCounter && offset) {
      const auto isSame = [&](const Counter& other) { return other.first == range.first && other.last == range.last; };
      if (std::ranges::none_of(ranges, isSame)) {
        range.index = symbols().between(range.first, range.last, depth_);
        ranges.push_back(range);
        counters_.push_back(range.index.atoms().front());
        if (isAttempted) attempt_->indices.push_back(counters_.back());
      }
      set({place.objects[0], *offset}, std::ranges::find_if(ranges, isSame)->index);
      state.known.push_back(range.last - range.first);
    }
    pass.again.push_back(std::move(state));
  }
  return pass;
}

void Interpreter::finishIteration(const Stmt& loop, Pass& pass) {
  const auto counted = countedByInteger(facts_.cfg(function()), loop);
  if (loop.kind == StmtKind::DoWhile) {
    std::tie(pass.again, pass.done) = branch(loop.exprs[0], std::move(pass.again));
  } else if (loop.kind == StmtKind::While && loop.exprs.size() > 1 && !(counted && counted->stride)) {
    evaluate(loop.exprs[1], std::exchange(pass.again, {}),
             [&](State state, const Value&) { absorb(pass.again, {std::move(state)}); });
  }
  absorb(pass.done, std::exchange(exits_.breaks, {}));
}

States Interpreter::runUnrolled(const Stmt& loop, const ir::CountedLoop& counted, const Counter& range, States states) {
  States breaks = std::exchange(exits_.breaks, {}), continues = std::exchange(exits_.continues, {});
  auto gotos = std::exchange(exits_.gotos, {});
  const int64_t last = *symbols().number(range.last);
  for (int64_t index = *symbols().number(range.first);; ++index) {
    for (State& state : states) {
      now_ = &state;
      store(placeOf(*counted.variable), *counted.variable, Poly(index));
    }
    if (index > last) break;
    states = runBody(loop.body, std::move(states));
    absorb(states, std::exchange(exits_.continues, {}));
  }
  absorb(states, std::exchange(exits_.breaks, std::move(breaks)));
  exits_.continues = std::move(continues);
  for (auto& [label, waiting] : gotos) absorb(exits_.gotos[label], std::move(waiting));
  return states;
}

States Interpreter::runBackwardJump(std::span<const Stmt> region, States states) {
  const Stmt& label = region.front();
  const SpotId outer = enter(label, states);
  if (auto waiting = exits_.gotos.extract(label.label)) absorb(states, std::move(waiting.mapped()));
  ++weight_;
  if (!states.empty()) {
    states = repeat(std::move(states), nullptr, [&](States heads) {
      Pass pass{.done = runBody(region.subspan(1), std::move(heads))};
      if (auto waiting = exits_.gotos.extract(label.label)) pass.again = std::move(waiting.mapped());
      return pass;
    });
  }
  --weight_;
  spot_ = outer;
  return states;
}

States Interpreter::repeat(States heads, const Stmt* markedLoop, const std::function<Pass(States)>& runPass) {
  const State entry{.known = heads.front().known, .guards = heads.front().guards};
  Exits outer = std::exchange(exits_, {});
  const Checkpoint start = checkpoint();
  std::vector<std::set<Cell>> widened(heads.size());
  ++depth_;
  Pass pass;
  for (int passes = 0;; ++passes) {
    if (passes == maxPasses)
      throw GiveUp{"a loop in " + quoted(function().displayName.str()) + " is too tangled to follow"};
    rollBack(start);
    exits_ = {};
    States running = heads;
    for (State& state : isTracing_ ? std::span(running) : std::span<State>()) addNode(state);
    pass = runPass(std::move(running));
    bool hasChanged = pass.mustRepeat;
    for (State& back : pass.again) {
      const size_t index =
          std::ranges::find_if(heads, [&](const State& head) { return !pointApart(head, back); }) - heads.begin();
      if (index == heads.size()) {
        // The pointers stand in a new way. Everything else starts from what the first way knows.
        heads.push_back(withPointersOf(back, {heads.front().cells, entry.known, entry.guards}));
        widened.push_back(widened.front());
        hasChanged = true;
      }
      hasChanged |= widen(heads[index], back, widened[index]);
      if (!isTracing_ || hasChanged) continue;
      std::vector<NodeId>& predecessors = trace_.nodes[start[6] + index].predecessors;
      predecessors.insert(predecessors.end(), back.from.begin(), back.from.end());
    }
    for (const ScalarWrite& write : markedLoop ? std::span(log_.writes).subspan(start[2]) : std::span<ScalarWrite>()) {
      for (State& head : heads) hasChanged |= addWriter(head.cells, write.cell, markedLoop);
    }
    if (!hasChanged) break;
  }
  --depth_;
  const auto carryOut = [&](States& from, States& to) {
    leaveLoop(from, entry);
    absorb(to, std::move(from));
  };
  carryOut(exits_.breaks, outer.breaks);
  carryOut(exits_.continues, outer.continues);
  carryOut(exits_.returns, outer.returns);
  for (auto& [label, waiting] : exits_.gotos) carryOut(waiting, outer.gotos[label]);
  exits_ = std::move(outer);
  States after;
  carryOut(pass.done, after);
  return after;
}

State Interpreter::withPointersOf(const State& back, State head) {
  States pointers(1);
  for (const auto& [cell, value] : back.cells) {
    if (value->pointer || value->isSelector) pointers.front().cells[cell] = value;
  }
  --depth_;
  leaveLoop(pointers, {});
  ++depth_;
  for (const auto& [cell, value] : pointers.front().cells) head.cells[cell] = value;
  return head;
}

/// Makes `head` allow for `back` too, and says whether it had to change.
bool Interpreter::widen(State& head, const State& back, std::set<Cell>& widened) {
  bool hasChanged = false;
  Value undefined;
  undefined.isUndefined = true;
  for (const auto& [cell, theirs] : back.cells) {
    SharedValue& mine = head.cells[cell];
    if (mine == theirs) continue;
    const Value& before = mine ? *mine : undefined;
    Value after = join(before, {}, *theirs, {});
    if (after.pointer && !before.pointer) {
      after.pointer->offset = after.pointer->offset && symbols().depthOf(*after.pointer->offset) < depth_
                                  ? after.pointer->offset
                                  : std::nullopt;
      after.pointer->window.reset();
    }
    if (after.number != before.number && !after.pointer) {
      // Zero is also the null pointer, so a number that was not there before stays away.
      if (widened.contains(cell) || !before.number)
        after.number = before.number;
      else
        after.number = after.number ? std::optional(symbols().unknown(depth_)) : std::nullopt;
      after.isUndefined &= before.isUndefined || !after.number;
      widened.insert(cell);
    }
    after.members.clear();
    if (mine && after.number == before.number && after.pointer == before.pointer && after.function == before.function &&
        after.writers == before.writers && after.isSelector == before.isSelector &&
        after.isUndefined == before.isUndefined)
      continue;
    mine = std::make_shared<Value>(std::move(after));
    hasChanged = true;
  }
  return hasChanged;
}

/// What varied within the loop has one value, though an unknown one, once the loop is over.
void Interpreter::leaveLoop(States& states, const State& entry) {
  const auto varies = [&](const std::optional<Poly>& poly) { return poly && symbols().depthOf(*poly) > depth_; };
  const std::function<SharedValue(const SharedValue&)> settle = [&](const SharedValue& held) {
    Value value = *held;
    if (varies(value.number)) value.number = symbols().unknown(depth_);
    if (value.pointer) {
      Pointer& pointer = *value.pointer;
      if (pointer.window && (varies(pointer.window->begin) || varies(pointer.window->size))) pointer.window.reset();
      if (varies(pointer.offset)) pointer.offset.reset();
      for (Dimension& dimension : pointer.shape) {
        if (varies(dimension.lower)) dimension.lower = symbols().unknown(depth_);
        if (varies(dimension.extent)) dimension.extent = symbols().unknown(depth_);
      }
    }
    for (auto& [offset, member] : value.members) member = settle(member);
    const bool isSame = value.number == held->number && value.pointer == held->pointer && value.members.empty();
    return isSame ? held : std::make_shared<Value>(std::move(value));
  };
  for (State& state : states) {
    for (auto& [cell, value] : state.cells) {
      if (value->pointer || !value->members.empty() || varies(value->number)) value = settle(value);
    }
    state.known = entry.known;
    state.guards = entry.guards;
  }
}

}  // namespace mpils::parallelize
