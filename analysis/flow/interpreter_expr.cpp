// Expressions, loads and stores.
#include <algorithm>

#include "analysis/flow/interpreter.h"
#include "analysis/ir/accumulation.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using enum SpreadKind;
using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using ir::Op;

namespace {

bool isReal(ir::Type type) {
  const ir::TypeKind kind = ir::innermostElement(type)->kind;
  return kind == ir::TypeKind::Real || kind == ir::TypeKind::Complex;
}

/// The operator of `s += x` or `s = max(s, x)`, if it is one of arithmetic.
Op reductionOf(const Expr& assignment) {
  const Op op = ir::accumulationOf(assignment).value_or(ir::Accumulation()).op;
  return op <= Op::Max ? op : Op::None;
}

}  // namespace

void Interpreter::observe(const Expr& expr, Moment moment, const Spread& value) {
  activation_.observations.push_back({&expr, moment, values_.intern(value)});
}

Spread Interpreter::evaluate(const Expr& expr) {
  if (const std::optional<Spread> constant = spreadOfConstant(expr)) return *constant;
  steps_ += 2;
  Spread value = compute(expr);
  if (value.differs() && isReal(expr.type)) {
    value.fromData = true;
    if (value.kind == RankFunction) value.kind = Differs;
  }
  observe(expr, Moment::Value, value);
  return value;
}

Spread Interpreter::compute(const Expr& expr) {
  if (ir::isPlace(expr)) return loadAt(names_.regionOf(expr), locate(expr));
  const std::vector<Expr>& operands = expr.operands;
  switch (expr.kind) {
    case ExprKind::AddressOf: {
      if (!ir::isPlace(operands[0])) return evaluate(operands[0]);
      const Spread location = locate(operands[0]);
      observe(operands[0], Moment::Value, loadAt(names_.regionOf(operands[0]), location));
      return location;
    }
    case ExprKind::Cast: return evaluate(operands[0]);
    case ExprKind::Unary: return apply(expr.op, evaluate(operands[0]));
    case ExprKind::Binary: return evaluateBinary(expr);
    case ExprKind::Conditional: {
      const Spread test = asTest(evaluate(operands[0]));
      const Spread first = evaluateUnder(test, true, operands[1]);
      const Spread second = evaluateUnder(test, false, operands[2]);
      if (test.kind == Same) return combine(test, join(first, second));
      // The test may pick a value just where it is valid.
      return first.isLacking || second.isLacking ? Spread{} : combine(test, combine(first, second));
    }
    case ExprKind::Assign:
    case ExprKind::PostAssign: return assign(expr);
    case ExprKind::Sequence: {
      Spread last;
      for (const Expr& operand : operands) last = evaluate(operand);
      if (expr.name != buildSetting) return last;
      last = sameEverywhere();
      last.fromSetting = true;
      return last;
    }
    case ExprKind::List:
    case ExprKind::Section: return evaluateAll(expr);
    case ExprKind::Call:
    case ExprKind::Construct: return call(expr);
    case ExprKind::MpiCall: return callMpi(expr);
    case ExprKind::Builtin: return callBuiltin(expr);
    default: return callUnknown(expr);
  }
}

Spread Interpreter::evaluateAll(const Expr& expr) {
  Spread all = sameEverywhere();
  for (const Expr& operand : expr.operands) all = combine(all, contentOf(operand));
  return all;
}

Spread Interpreter::evaluateBinary(const Expr& expr) {
  const Spread left = evaluate(expr.operands[0]);
  const bool skips = expr.op == Op::And || expr.op == Op::Or;
  const Expr& right = expr.operands[1];
  return apply(expr.op, left, skips ? evaluateUnder(asTest(left), expr.op == Op::And, right) : evaluate(right));
}

Spread Interpreter::evaluateUnder(const Spread& test, bool side, const Expr& expr) {
  bool mayStore = false;
  ir::forEachExpr(
      expr, [&](const Expr& each) { mayStore |= each.kind >= ExprKind::Assign || each.kind == ExprKind::Unknown; });
  if (!mayStore) return evaluate(expr);
  const Guard guard = std::exchange(guard_, narrow(guard_, test, side, siteOf(expr)));
  const Spread control = std::exchange(control_, combine(control_, test));
  std::optional<State> skipped = state_;
  const Spread value = evaluate(expr);
  merge(skipped, std::move(state_));
  state_ = std::move(*skipped);
  guard_ = guard;
  control_ = control;
  return value;
}

Spread Interpreter::locate(const Expr& place) {
  if (place.kind == ExprKind::Local || place.kind == ExprKind::Global) return sameEverywhere();
  if (!ir::isPlace(place)) return evaluate(place);
  const Expr& base = place.operands[0];
  Spread location;
  if (place.kind == ExprKind::Member || (place.kind == ExprKind::Index && !indexesPointer(place))) {
    location = locate(base);
    if (ir::isPlace(base)) observe(base, Moment::Value, load(names_.regionOf(base)));
  } else {
    // An ALLOCATABLE's own value is the spread of its bounds, and a dummy's that of its actual argument.
    location = derived(evaluate(base));
    const bool isShape =
        place.type->rank > 0 && !(base.kind == ExprKind::Local && base.integer < function_.parameterCount);
    if (isShape || !location.differs()) {
      const bool isPresumed = location.kind != Same;
      location = sameEverywhere();
      location.isPresumed = isPresumed;
    }
  }
  for (const Expr& subscript : std::span(place.operands).subspan(1)) location = combine(location, evaluate(subscript));
  return location;
}

Spread Interpreter::load(const Region* region) const {
  const SlotId slot = slots_.find(region);
  if (slot == noSlot || environment_.isExposed[slot]) return {};
  const Spread& value = values_[state_.values[slot]];
  const bool isVague = value.kind == Unknown || value.kind == Undefined;
  const auto held = isVague ? environment_.held.find(slot) : environment_.held.end();
  return held == environment_.held.end() ? value : values_[held->second];
}

Spread Interpreter::loadAt(const Region* region, const Spread& location) const {
  if (isNothing(region)) return location;
  Spread value = load(region);
  if (location.kind != Same || !location.comm.isWorld())
    return value.kind == Undefined ? value : combine(value, location);
  value.isPresumed |= location.isPresumed && value.kind == Same;
  if (analysis_.calls_.isCautious() && value.kind != Undefined) {
    value.fromArguments |= location.fromArguments;
    value.fromInput |= location.fromInput;
    value.fromSetting |= location.fromSetting;
  }
  return value;
}

Spread Interpreter::contentOf(const Expr& operand) {
  const Spread value = evaluate(operand);
  if (!isAddress(operand)) return value;
  const Region* target = names_.targetOf(operand);
  const Spread content = isNothing(target) || value.differs() ? loadAt(target, value) : load(target);
  observe(operand, Moment::Before, content);
  return content;
}

Spread Interpreter::assign(const Expr& assignment) {
  const Expr& place = assignment.operands[0];
  const Expr& source = assignment.operands[1];
  const Destination to{names_.regionOf(place), names_.isWhole(place), &assignment};
  const Spread location = locate(place);
  const Op reduction = to.isWhole && place.type->rank == 0 ? reductionOf(assignment) : Op::None;
  if (assignment.op == Op::None && reduction == Op::None && location.kind == Same) {
    initialise(to, source);
  } else {
    const Spread operand = evaluate(source);
    const Spread old = load(to.region);
    Spread value = combine(assignment.op == Op::None ? operand : combine(old, operand), location);
    const bool accumulates = reduction != Op::None && cfg_.isInCycle(node_) && cfg_[node_].kind == NodeKind::Plain &&
                             (old.kind == Same || old.kind == Partial || old.value.number()) && !isPointer(place);
    const bool isShare =
        value.differs() || (control_.differs() && (value.kind == Same || (value.kind == Unknown && !value.since)));
    if (accumulates && isShare && guard_.kind != GuardKind::OneRank && !value.fromClock && !value.isLacking) {
      value = combine(value, control_);
      value.kind = Partial;
      value.reduction = reduction;
      value.since = siteOf(assignment);
      value.fromData = value.fromData || isReal(place.type);
      put(to.region, value);
    } else {
      store(to, value);
    }
    if (assignment.op == Op::None) copyBelow(to, source, operand);
  }
  const Spread result = load(to.region);
  observe(place, Moment::Value, result);
  return result;
}

void Interpreter::initialise(const Destination& to, const Expr& value) {
  Spread spread = evaluate(value);
  if (ir::withoutCasts(value).kind == ExprKind::Construct && names_.summaryOf(ir::withoutCasts(value))) return;
  const bool isScalar = ir::isInteger(value.type) || value.type->kind == ir::TypeKind::Handle;
  if (isScalar && !spread.value.isKnown() && !spread.differs()) spread.value = symbolFor(&value);
  if (spread.kind == Undefined) spread = {};
  if (value.type->kind == ir::TypeKind::Record && ir::isPlace(value)) {
    storeSlot(to, spread);
  } else {
    store(to, spread);
  }
  copyBelow(to, value, spread);
}

/// What a pointer or a record leads to, after it got a new value.
void Interpreter::copyBelow(const Destination& to, const Expr& value, const Spread& spread) {
  if (slots_.below(to.region).empty()) return;
  const Expr& bare = ir::withoutCasts(value);
  const bool isCopy = ir::isPlace(bare) && !isAddress(bare);
  const Region* top = isCopy || to.region->type->kind != ir::TypeKind::Pointer ? to.region : regions::target(to.region);
  const Region* from = isCopy ? names_.regionOf(bare) : top == to.region ? nullptr : names_.targetOf(bare);
  if (from == top) return;
  const bool isFresh = bare.builtin == Builtin::Allocate || bare.builtin == Builtin::AllocateArray;
  const bool isBuilt = bare.builtin == Builtin::New && !bare.operands.empty() && names_.summaryOf(bare.operands[0]);
  for (const SlotId slot : slots_.below(to.region)) {
    const Region* region = slots_[slot];
    if (isBuilt || (!isCopy && isPartOf(region, to.region))) continue;
    Spread content;
    if (isFresh || (isNothing(from) && bare.kind == ExprKind::Integer)) {
      content.kind = Undefined;
    } else if (bare.builtin == Builtin::AllocateZeroed) {
      content = sameEverywhere();
    } else if (bare.kind == ExprKind::Call && region == top) {
      content = returnedTarget_;
    } else if (from && !isNothing(from) && isReachedFrom(region, top)) {
      content = load(regions::rebase(region, top, from));
      if (!isCopy && spread.differs()) content = combine(content, spread);
    }
    const Spread& old = values_[state_.values[slot]];
    // The memory itself is unchanged, so no other name for it is.
    if (content.kind != Undefined) content = underGuard({region, true, to.cause}, old, content);
    state_.values[slot] = values_.intern(to.isWhole ? content : overlay(old, content));
  }
}

Spread Interpreter::underGuard(const Destination& to, const Spread& old, Spread value) const {
  if (control_.kind == Same) {
    if (value.kind == Same && !control_.comm.isWorld()) return combine(value, control_);
    value.isPresumed |= control_.isPresumed && value.kind == Same;
    if (guard_.kind != GuardKind::OneRank) return value;
  }
  if (to.region->type->kind == ir::TypeKind::Pointer) return {};
  if (value.meaning != Meaning::None) return value;
  if (guard_.kind == GuardKind::OneRank) {
    if (value.kind == Partial && old.kind != Differs) return value;
    if (!to.isWhole && old.differs()) return value.kind == Unknown ? value : old;
    const bool isNews =
        value.fromInput || value.fromArguments || value.isLacking || control_.fromInput || control_.isLacking;
    Spread result = setOnOneRank(old, value, guard_, isNews && !value.fromClock);
    if (result.kind == OneRank) result.since = siteOf(*to.cause);
    if (result.isLacking && !result.lacking) result.lacking = result.since;
    return result;
  }
  // The ranks that are here may be just those that have the value.
  const bool mayPickRoot = control_.isLacking && !control_.othersUndefined && !(value.isLacking && control_.differs());
  if (mayPickRoot || (value.isLacking && guard_.kind != GuardKind::AllButOne && !control_.differs())) return {};
  if (value.kind == Partial) return value;
  Spread result = combine(value, control_);
  result.value = value.value;
  return result;
}

void Interpreter::storeSlot(const Destination& to, const Spread& value) {
  const SlotId slot = slots_.find(to.region);
  if (slot == noSlot) return;
  const Spread old = values_[state_.values[slot]];
  const Spread guarded = underGuard(to, old, value);
  const bool isSettled = to.isWhole || (guard_.kind == GuardKind::OneRank && guarded.kind == OneRank);
  putSlot(slot, isSettled ? guarded : overlay(old, guarded));
}

void Interpreter::store(const Destination& to, const Spread& value) {
  if (!to.region) return forgetGlobals();
  storeSlot(to, value);
  for (const SlotId slot : slots_.below(to.region)) {
    if (isPartOf(slots_[slot], to.region)) storeSlot({slots_[slot], to.isWhole, to.cause}, derived(value));
  }
}

void Interpreter::put(const Region* region, const Spread& value) {
  if (!region) return forgetGlobals();
  if (const SlotId slot = slots_.find(region); slot != noSlot) putSlot(slot, value);
  for (const SlotId slot : slots_.below(region)) {
    if (isPartOf(slots_[slot], region)) putSlot(slot, value);
  }
}

void Interpreter::putSlot(SlotId slot, const Spread& value) {
  const ValueId id = values_.intern(value);
  state_.values[slot] = id;
  if (value.kind == Undefined) return;
  for (const SlotId alias : wiring_.aliasesOf(slot)) {
    ValueId& old = state_.values[alias];
    if (old == SpreadTable::unknown || old == id) continue;
    ++steps_;
    old = values_.weakUpdate(old, id);
  }
}

void Interpreter::storeThrough(const Expr& address, const Spread& value, const Expr& cause) {
  const Region* target = names_.targetOf(address);
  const Expr& bare = ir::withoutCasts(address);
  const bool isWhole =
      bare.kind == ExprKind::AddressOf && names_.isStart(bare) && target && target->type->kind != ir::TypeKind::Array;
  store({target, isWhole, &cause}, value);
  observe(address, Moment::After, load(target));
}

void Interpreter::forget(const Region* region) {
  put(region, {});
  for (const SlotId slot : slots_.below(region)) {
    if (state_.values[slot] != SpreadTable::unknown) putSlot(slot, {});
  }
}

void Interpreter::forgetGlobals() {
  activation_.changesAnyGlobal = true;
  steps_ += slots_.globals().size() / 8;
  for (const SlotId slot : slots_.globals()) {
    ValueId& id = state_.values[slot];
    const Spread& old = values_[id];
    // Libraries don't change a program's rank or its communicators.
    if (old.kind == Unknown || old.meaning != Meaning::None || slots_[slot]->root->isConstant) continue;
    id = old.value.isKnown() ? values_.intern({.value = old.value.isWorld() ? old.value : symbolFor(slots_[slot])})
                             : SpreadTable::unknown;
  }
}

}  // namespace mpils::flow
