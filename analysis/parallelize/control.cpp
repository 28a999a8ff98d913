// Statements, and how the paths through them part and meet.
#include <algorithm>
#include <utility>

#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"
#include "analysis/parallelize/syntax.h"

namespace mpils::parallelize {

using ir::Expr;
using ir::Stmt;
using ir::StmtKind;

namespace {

constexpr size_t maxStates = 24;
constexpr uint32_t maxSteps = 400'000;

template <class T>
void unite(std::vector<T>& into, const std::vector<T>& more) {
  into.insert(into.end(), more.begin(), more.end());
  std::ranges::sort(into);
  into.erase(std::ranges::unique(into).begin(), into.end());
}

void intersect(std::vector<Poly>& into, const std::vector<Poly>& other) {
  std::erase_if(into, [&](const Poly& poly) { return std::ranges::find(other, poly) == other.end(); });
}

Pointer joinPointers(Pointer left, const Pointer& right) {
  unite(left.objects, right.objects);
  if (left.offset != right.offset || left.shape != right.shape) left.offset.reset();
  if (left.window != right.window) left.window.reset();
  if (left.shape != right.shape) left.shape.clear();
  if (left.field != right.field) left.field = {};
  left.mayBeNull |= right.mayBeNull;
  return left;
}

/// The end of the statements that a label at the start of `body` repeats, or 0.
size_t repeatedLength(std::span<const Stmt> body) {
  size_t length = 0;
  for (size_t index = 1; index < body.size(); ++index) {
    ir::forEachStmt(body[index], [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Goto && stmt.label == body.front().label) length = index + 1;
    });
  }
  return length;
}

}  // namespace

bool pointApart(const State& left, const State& right) {
  return std::ranges::any_of(left.cells, [&](const auto& entry) {
    const Value& mine = *entry.second;
    const auto other = mine.pointer || mine.isSelector ? right.cells.find(entry.first) : right.cells.end();
    if (other == right.cells.end()) return false;
    const Value& theirs = *other->second;
    return mine.isSelector ? theirs.isSelector && theirs.number != mine.number
                           : theirs.pointer && theirs.pointer->objects != mine.pointer->objects;
  });
}

Interpreter::Interpreter(const flow::Facts& facts, const ir::Function& entry, const Obstacles& excluded,
                         const OpenMacros& open)
    : facts_(facts),
      program_(facts.program()),
      entry_(entry),
      excluded_(excluded),
      open_(open),
      words_{program_, facts.program().locate(entry).path} {
  for (const ir::Function* function : program_.functions) {
    findUpdates(*function, updates_);
    findSelectors(*function);
  }
}

Trace Interpreter::run() && {
  trace_.frames.push_back(&entry_);
  running_.push_back(&entry_);
  try {
    State state;
    now_ = &state;
    start();
    log_ = {};
    runBody(entry_.body, {std::move(state)});
    if (!exits_.gotos.empty()) refuse("a GO TO in " + quoted(entry_.displayName.str()) + " jumps into a loop or block");
  } catch (const GiveUp& failure) {
    refuse(failure.reason);
    trace_.kernels.clear();
    return std::move(trace_);
  }
  for (NodeId node = 0; node < trace_.nodes.size(); ++node) {
    if (trace_.nodes[node].cells) trace_.spots[trace_.nodes[node].spot].entries.push_back(node);
  }
  trace_.summarised = {log_.summarised.begin(), log_.summarised.end()};
  settleStrayReads();
  return std::move(trace_);
}

Trace traceProgram(const flow::Facts& facts, const ir::Function& entry, const Obstacles& excluded,
                   const OpenMacros& open) {
  return Interpreter(facts, entry, excluded, open).run();
}

void Interpreter::refuse(const std::string& reason) {
  hinder(Obstacle::Kind::Dependence, reason);
  if (std::ranges::find(trace_.refusals, reason) == trace_.refusals.end()) trace_.refusals.push_back(reason);
}

void Interpreter::hinder(Obstacle::Kind kind, const std::string& reason) {
  if (attempt_) log_.effects.push_back({kind, reason});
}

States Interpreter::runBody(std::span<const Stmt> body, States states) {
  for (size_t index = 0; index < body.size(); ++index) {
    const Stmt& stmt = body[index];
    if (stmt.kind != StmtKind::Label) {
      if (!states.empty()) states = runStatement(stmt, std::move(states));
    } else if (const size_t length = repeatedLength(body.subspan(index))) {
      states = runBackwardJump(body.subspan(index, length), std::move(states));
      index += length - 1;
    } else if (auto waiting = exits_.gotos.extract(stmt.label)) {
      absorb(states, std::move(waiting.mapped()));
    }
  }
  endScope(body, states);
  return states;
}

SpotId Interpreter::enter(const Stmt& stmt, States& states) {
  if (!isTracing_) return spot_;
  const auto [entry, isNew] = spotIds_.try_emplace({&stmt, frame_}, trace_.spots.size());
  if (isNew) trace_.spots.push_back({&stmt, frame_, spot_, ir::isLoop(stmt) || stmt.kind == StmtKind::Label});
  const SpotId outer = std::exchange(spot_, entry->second);
  for (State& state : states) trace_.nodes[addNode(state)].cells = std::make_shared<Cells>(state.cells);
  return outer;
}

NodeId Interpreter::addNode(State& state) {
  const auto id = NodeId(trace_.nodes.size());
  trace_.nodes.push_back({.spot = spot_, .predecessors = std::exchange(state.from, {id})});
  return id;
}

void Interpreter::flush(State& state) {
  if (!isTracing_ || spot_ == none || (log_.accesses.empty() && log_.renewed.empty())) return;
  Node& node = trace_.nodes[addNode(state)];
  // What every rank writes leaves the owner's copy right, so only reads matter.
  std::erase_if(log_.accesses, [](const Access& access) { return access.isWrite; });
  node.reads = std::exchange(log_.accesses, {});
  node.renewed = std::exchange(log_.renewed, {});
}

States Interpreter::runStatement(const Stmt& stmt, States states) {
  steps_ += states.size();
  if (steps_ > maxSteps) throw GiveUp{"the program is too large to follow"};
  const SpotId outer = enter(stmt, states);
  states = dispatch(stmt, std::move(states));
  spot_ = outer;
  return states;
}

States Interpreter::dispatch(const Stmt& stmt, States states) {
  using enum StmtKind;
  switch (stmt.kind) {
    case Expression:
    case Declare: return runSimple(stmt, std::move(states));
    case Block:
    case Case: return runBody(stmt.body, std::move(states));
    case If: return runIf(stmt, std::move(states));
    case Switch: return runSwitch(stmt, std::move(states));
    case While:
    case DoWhile:
    case Do: return runLoop(stmt, std::move(states));
    case Break: absorb(exits_.breaks, std::move(states)); return {};
    case Continue: absorb(exits_.continues, std::move(states)); return {};
    case Goto: absorb(exits_.gotos[stmt.label], std::move(states)); return {};
    case Return: absorb(exits_.returns, runSimple(stmt, std::move(states))); return {};
    case Arithmetic:
    case Opaque: refuse(words_.line(function(), stmt.span) + " could not be understood"); break;
    case Label: break;
  }
  return states;
}

States Interpreter::runSimple(const Stmt& stmt, States states) {
  if (isTracing_ && mustLiftCalls(function(), stmt)) {
    for (const Expr* call : callsToLift(facts_, function(), stmt)) states = traceCalls(*call, std::move(states));
  } else if (isTracing_) {
    for (const Expr& expr : stmt.exprs) states = traceCalls(expr, std::move(states));
  }
  States after;
  for (State& state : states) {
    now_ = &state;
    if (!tryArrayStatement(stmt, [&] { perform(stmt); })) perform(stmt);
    flush(state);
    if (!state.hasEnded) absorb(after, {std::move(state)});
  }
  return after;
}

void Interpreter::perform(const Stmt& stmt) {
  if (stmt.exprs.empty()) return;
  const Expr& first = stmt.exprs.front();
  if (stmt.kind == StmtKind::Return) return set(temporary(&function()), value(first));
  if (stmt.kind == StmtKind::Expression) {
    const bool mayLoop = first.builtin == ir::Builtin::Output && hasImpliedDo(program_, function(), stmt.span);
    const bool outer = std::exchange(readsAnywhere_, readsAnywhere_ || mayLoop);
    value(first);
    readsAnywhere_ = outer;
  } else if (first.kind == ir::ExprKind::Local) {
    declare(first.integer);
    if (stmt.exprs.size() > 1 && stmt.exprs[1].kind != ir::ExprKind::Absent)
      store(placeOf(first), first, value(stmt.exprs[1]), &stmt.exprs[1]);
  }
}

void Interpreter::evaluate(const Expr& expr, States states, const std::function<void(State, const Value&)>& next) {
  const Stmt* stmt = isTracing_ ? trace_.spots[spot_].stmt : nullptr;
  if (stmt && !mustLiftCalls(function(), *stmt)) states = traceCalls(expr, std::move(states));
  for (State& state : states) {
    now_ = &state;
    Value result;
    const auto run = [&] { result = value(expr); };
    if (!stmt || stmt->kind != StmtKind::If || !tryArrayStatement(*stmt, run)) run();
    flush(state);
    if (!state.hasEnded) next(std::move(state), result);
  }
}

std::pair<States, States> Interpreter::branch(const Expr& condition, States states) {
  std::pair<States, States> arms;
  if (condition.kind == ir::ExprKind::Absent) {
    arms.first = std::move(states);
    return arms;
  }
  evaluate(condition, std::move(states), [&](State state, const Value& result) {
    state.guards.insert(state.guards.end(), result.compared.begin(), result.compared.end());
    State other = state;
    state.known.insert(state.known.end(), result.whenTrue.begin(), result.whenTrue.end());
    other.known.insert(other.known.end(), result.whenFalse.begin(), result.whenFalse.end());
    arms.first.push_back(std::move(state));
    arms.second.push_back(std::move(other));
  });
  return arms;
}

States Interpreter::runIf(const Stmt& stmt, States states) {
  const std::vector<Poly> guards = states.front().guards;
  auto [taken, skipped] = branch(stmt.exprs.front(), std::move(states));
  States after = runBody(stmt.body, std::move(taken));
  States other = runBody(stmt.otherwise, std::move(skipped));
  const bool bothGoOn = !after.empty() && !other.empty();
  absorb(after, std::move(other));
  for (State& state : after) {
    if (bothGoOn) intersect(state.guards, guards);
  }
  return after;
}

States Interpreter::runSwitch(const Stmt& stmt, States states) {
  States chosen, falling;
  evaluate(stmt.exprs.front(), std::move(states), [&](State state, const Value& result) {
    if (result.number) state.guards.push_back(*result.number);
    chosen.push_back(std::move(state));
  });
  States outerBreaks = std::exchange(exits_.breaks, {});
  for (const Stmt& option : stmt.body) {
    absorb(falling, chosen);
    if (!falling.empty()) falling = runStatement(option, std::move(falling));
  }
  absorb(falling, std::move(chosen));
  absorb(falling, std::exchange(exits_.breaks, std::move(outerBreaks)));
  return falling;
}

void Interpreter::endScope(std::span<const Stmt> body, States& states) {
  const auto isDeclaration = [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Declare && stmt.exprs.front().kind == ir::ExprKind::Local;
  };
  // A declaration in one case of a switch is seen by the next.
  const bool isCase = !body.empty() && facts_.cfg(function()).parentOf(body.front()) &&
                      facts_.cfg(function()).parentOf(body.front())->kind == StmtKind::Case;
  if (isCase || std::ranges::none_of(body, isDeclaration)) return;
  for (State& state : std::exchange(states, {})) {
    for (const Stmt& stmt : body) {
      if (isDeclaration(stmt)) forget(localObject(stmt.exprs.front().integer), state);
    }
    flush(state);
    absorb(states, {std::move(state)});
  }
}

void Interpreter::forget(ObjectId object, State& state) {
  state.cells.erase(state.cells.lower_bound({object, INT64_MIN}), state.cells.upper_bound({object, INT64_MAX}));
  if (memory()[object].isArray) log_.renewed.push_back(object);
  for (const auto& [offset, member] : memory().membersOf(object)) log_.renewed.push_back(member);
}

void Interpreter::absorb(States& into, States more) {
  for (State& state : more) {
    const auto alike = std::ranges::find_if(into, [&](const State& other) { return !pointApart(other, state); });
    if (alike == into.end())
      into.push_back(std::move(state));
    else
      join(*alike, state);
  }
  if (into.size() > maxStates)
    throw GiveUp{"the pointers of " + quoted(function().displayName.str()) + " change in too many ways to follow"};
}

void Interpreter::join(State& into, const State& other) {
  Value undefined;
  undefined.isUndefined = true;
  for (auto& [cell, mine] : into.cells) {
    const auto theirs = other.cells.find(cell);
    if (theirs != other.cells.end() && theirs->second == mine) continue;
    const Value& rival = theirs == other.cells.end() ? undefined : *theirs->second;
    mine = std::make_shared<Value>(join(*mine, into.known, rival, other.known));
  }
  for (const auto& [cell, theirs] : other.cells) {
    if (!into.cells.contains(cell)) into.cells[cell] = std::make_shared<Value>(join(*theirs, {}, undefined, {}));
  }
  intersect(into.known, other.known);
  // What decided between two paths may still decide whether a third was taken.
  for (const Poly& guard : other.guards) {
    if (std::ranges::find(into.guards, guard) == into.guards.end()) into.guards.push_back(guard);
  }
  unite(into.from, other.from);
}

Value Interpreter::join(const Value& left, const Known& leftKnown, const Value& right, const Known& rightKnown) {
  Value result;
  const auto isNull = [](const Value& value) { return value.isUndefined || value.number == Poly(0); };
  if (left.pointer && right.pointer) {
    result.pointer = joinPointers(*left.pointer, *right.pointer);
  } else if ((left.pointer && isNull(right)) || (right.pointer && isNull(left))) {
    result.pointer = left.pointer ? left.pointer : right.pointer;
    result.pointer->mayBeNull = true;
  } else if (left.number && right.number) {
    result.number = choice({{*left.number, leftKnown}, {*right.number, rightKnown}});
  } else if (left.number || right.number) {
    result.number =
        left.number == Poly(0) || right.number == Poly(0) ? std::nullopt : std::optional(symbols().unknown(depth_));
  }
  result.isUndefined = !result.pointer && !result.number && isNull(left) && isNull(right);
  result.isSelector = left.isSelector && right.isSelector && left.number == right.number;
  if (left.function == right.function) result.function = left.function;
  if (left.shape == right.shape) result.shape = left.shape;
  for (const auto& [offset, member] : left.members) {
    if (const auto other = right.members.find(offset); other != right.members.end())
      result.members[offset] = std::make_shared<Value>(join(*member, leftKnown, *other->second, rightKnown));
  }
  result.writers = left.writers;
  unite(result.writers, right.writers);
  return result;
}

}  // namespace mpils::parallelize
