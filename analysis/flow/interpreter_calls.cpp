// Calls of the program's functions and of the language's library.
#include <algorithm>

#include "analysis/flow/interpreter.h"
#include "analysis/flow/library.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using enum SpreadKind;
using ir::Builtin;
using ir::Expr;
using ir::ExprKind;

Spread Interpreter::call(const Expr& call) {
  const Summary* summary = names_.summaryOf(call);
  if (!summary) return callUnknown(call);
  SpreadAnalysis::PerFunction& callee = analysis_.functions_.at(call.name);
  const std::optional<Entry> entry =
      callee.signature == 0 ? std::nullopt : std::optional(entryFor(call, *callee.memory));
  if (!entry) evaluateAll(call);
  const Activation* done = activate(callee, entry ? seal(essentialsOf(*entry, *callee.memory)) : nullptr);
  if (!done) forgetWritesOf(call, *summary);
  if (!done || done->exit.empty()) return returnedTarget_ = {};
  takeResults(call, *done, *entry);
  for (const Expr& operand : call.operands) {
    if (isAddress(operand)) observe(operand, Moment::After, load(names_.targetOf(operand)));
  }
  const auto returned = [&](const Region* region) {
    const SlotId slot = callee.memory->slots().find(region);
    return slot == noSlot ? Spread{} : values_[done->exit[slot]];
  };
  const Region* place = regions::result(*callee.function);
  returnedTarget_ = place->type->kind == ir::TypeKind::Pointer ? returned(regions::target(place)) : Spread{};
  const Spread result = returned(place);
  return result.kind == Undefined ? Spread{} : result;
}

Entry Interpreter::entryFor(const Expr& call, const FunctionMemory& callee) {
  std::vector<Spread> arguments;
  arguments.reserve(call.operands.size());
  for (const Expr& operand : call.operands) arguments.push_back(evaluate(operand));
  const Slots& inner = callee.slots();
  Entry entry{std::vector(inner.size(), SpreadTable::undefined), guard_, values_.intern(control_),
              activation_.seedsDiffer};
  steps_ += std::ssize(inner) / 2;
  for (const Region* parameter : callee.summary->parameters) {
    for (const SlotId slot : inner.below(parameter)) entry.values[slot] = SpreadTable::unknown;
  }
  for (const Wiring::Link& link : wiring_.linksTo(call, callee)) {
    if (link.outer != noSlot || !inner[link.inner]->belongsTo(call.name))
      entry.values[link.inner] = link.outer == noSlot ? SpreadTable::unknown : state_.values[link.outer];
  }
  for (const Region* parameter : callee.summary->parameters) {
    const Expr* argument = Names::argumentFor(call, parameter->local);
    Spread value = argument ? arguments[argument - call.operands.data()] : sameEverywhere();
    if (argument && isAddress(*argument)) {
      const Region* target = names_.targetOf(*argument);
      observe(*argument, Moment::Before, loadAt(target, value));
      // Fortran passes an expression as the address of a temporary.
      if (const SlotId slot = inner.find(regions::target(parameter)); slot != noSlot && isNothing(target))
        entry.values[slot] = values_.intern(std::exchange(value, sameEverywhere()));
    }
    entry.values[inner.find(parameter)] = values_.intern(value);
  }
  return entry;
}

/// Where it is unknown which ranks make a call, nothing follows from a value's being shared or unset. Leaving that out
/// lets most callers of a library's routine share one activation.
Entry Interpreter::essentialsOf(Entry entry, const FunctionMemory& callee) {
  if (entry.guard.kind != GuardKind::Unknown) return entry;
  const auto strip = [&](ValueId& id) {
    const Spread& value = values_[id];
    if (value.differs() || value.kind == OneRank || value.isLacking || value.meaning != Meaning::None) return;
    if (!value.value.isWorld()) id = SpreadTable::unknown;
  };
  const Slots& slots = callee.slots();
  for (SlotId slot = 0; slot < slots.size(); ++slot) {
    const Region* root = slots[slot]->root;
    const bool isOwn = root->belongsTo(callee.function->name) && !root->isParameter;
    if (entry.values[slot] != SpreadTable::unknown && !isOwn && !root->isConstant) strip(entry.values[slot]);
  }
  strip(entry.control);
  return entry;
}

const Activation* Interpreter::activate(SpreadAnalysis::PerFunction& callee,
                                        const std::shared_ptr<const Entry>& entry) {
  const Name name = callee.function->name;
  const auto [known, isNew] = callIndices_.try_emplace({name, entry ? entry->hash : 0}, callees_.size());
  const uint32_t index = known->second;
  if (isNew) {
    const SpreadAnalysis::Visit* visit = callees_.emplace_back(entry ? analysis_.activate(callee, entry) : nullptr);
    activation_.calls.push_back({name, callee.signature, entry, visit ? visit->activation->outcome : 0});
  }
  activation_.settledCalls.push_back({index, guard_.condition});
  return callees_[index] ? callees_[index]->activation.get() : nullptr;
}

void Interpreter::takeResults(const Expr& call, const Activation& callee, const Entry& entry) {
  const std::vector<Wiring::Link>& links = wiring_.linksTo(call, *callee.memory);
  activation_.seedsDiffer |= callee.seedsDiffer;
  if (callee.changesAnyGlobal) forgetGlobals();
  if (callee.losesRanks && std::ranges::find(state_.conditions, node_, &Condition::branch) == state_.conditions.end()) {
    activation_.losesRanks = true;
    state_.conditions.push_back({.branch = node_});
  }
  const Slots& inner = callee.memory->slots();
  for (const Wiring::Link& link : links) {
    const ValueId id = callee.exit[link.inner];
    // A slot also changes with the record, or the pointer, that leads to it.
    const bool isChanged = link.isWritten ? id != entry.values[link.inner] || callee.changesAnyGlobal
                                          : id != callee.entry->values[link.inner];
    if (link.outer == noSlot || !isChanged) continue;
    const bool isCopy = !inner[link.inner]->isIndirect && !isGlobal(inner[link.inner]);
    if (isCopy) continue;
    const Spread& old = values_[state_.values[link.outer]];
    const Spread& now = values_[id];
    const bool isSettled = link.isWhole || (now.kind == OneRank && now.isLacking);
    const Spread value = isSettled ? now : overlay(old, now);
    if (link.isWritten) {
      put(slots_[link.outer], value);
    } else {
      state_.values[link.outer] = values_.intern(value);
    }
  }
  // An unknown call in the callee may have written behind the pointers that it was given.
  const Summary& summary = *callee.memory->summary;
  for (const Access& write : summary.effects.writes) {
    if (!write.isDeep || !write.region || !summary.isBehindParameter(write.region)) continue;
    const SlotId written = inner.find(write.region);
    const auto link = std::ranges::lower_bound(links, written, {}, &Wiring::Link::inner);
    if (link == links.end() || link->inner != written || link->outer == noSlot) continue;
    for (const SlotId slot : slots_.below(slots_[link->outer])) {
      if (!isPartOf(slots_[slot], slots_[link->outer])) state_.values[slot] = SpreadTable::unknown;
    }
  }
}

void Interpreter::forgetWritesOf(const Expr& call, const Summary& callee) {
  const std::vector<SlotId>& changed = wiring_.changedBy(call, callee);
  for (const SlotId slot : changed) slot == noSlot ? forgetGlobals() : void(state_.values[slot] = SpreadTable::unknown);
  steps_ += std::ssize(changed) / 8;
}

Spread Interpreter::callUnknown(const Expr& call) {
  bool mayCallBack = call.kind != ExprKind::Unknown && !call.isSystemCall;
  for (const Expr& operand : call.operands) {
    contentOf(operand);
    mayCallBack |= operand.kind == ExprKind::FunctionRef;
  }
  for (const Expr& operand : call.operands) {
    const Region* target =
        isAddress(operand) && !operand.isConstAddress ? names_.targetOf(operand) : regions::nothing();
    if (target) forget(target);
  }
  if (mayCallBack) forgetGlobals();
  return returnedTarget_ = {};
}

Spread Interpreter::callPure(const Expr& call) {
  if (isInquiry(call) && !call.operands.empty()) {
    const Expr& first = call.operands.front();
    const Expr& array = first.kind == ExprKind::AddressOf ? first.operands[0] : first;
    const Expr& pointer = array.kind == ExprKind::Deref ? array.operands[0] : array;
    if (!array.type->bounds.empty()) return sameEverywhere();
    const bool isDummy = pointer.kind == ExprKind::Local && pointer.integer < function_.parameterCount;
    const Spread shape = isPointer(pointer) && !isDummy ? derived(evaluate(pointer)) : Spread{};
    return shape.isLacking ? Spread{} : shape;
  }
  Spread value = evaluateAll(call);
  const bool isScalar = call.type->rank == 0;
  if (foldOf(call) != ir::Op::None && isScalar && value.differs() && !value.fromClock && !value.isLacking) {
    value.kind = Partial;
    value.reduction = foldOf(call);
    value.since = siteOf(call);
  }
  return value;
}

/// The builtins that write through some of their operands.
Spread Interpreter::callFilling(const Expr& call) {
  const std::vector<Expr>& operands = call.operands;
  std::vector<Spread> contents;
  for (const Expr& operand : operands) contents.push_back(contentOf(operand));
  const auto combined = [&](size_t first, size_t last) {
    Spread all = sameEverywhere();
    for (size_t index = first; index < std::min(last, contents.size()); ++index) {
      if (contents[index].kind != Undefined) all = combine(all, contents[index]);
    }
    return all;
  };
  Spread value;
  size_t first = 0;
  size_t last = operands.size();
  if (call.builtin == Builtin::Varying) {
    activation_.seedsDiffer |= isGenerator(call) && call.name.str().find("rand") != 0 && combined(0, last).differs();
    if (isClock(call) || (isGenerator(call) && activation_.seedsDiffer)) {
      value = {.kind = Differs, .fromClock = isClock(call), .fromData = true, .since = siteOf(call)};
    }
  } else if (call.builtin == Builtin::Argument) {
    value = sameEverywhere();
    value.fromArguments = true;
    for (size_t index = 0; index < last; ++index) {
      if (!isAddress(operands[index])) value = combine(value, contents[index]);
    }
  } else if (call.builtin == Builtin::Input || call.builtin == Builtin::FileControl) {
    first = 1;
    value = readsText(call) && call.builtin == Builtin::Input ? combined(0, 1)
                                                              : Spread{.fromInput = call.builtin == Builtin::Input};
  } else {
    last = std::min<size_t>(last, 1);
    value = combined(1, operands.size());
  }
  for (size_t index = first; index < last; ++index) {
    if (isAddress(operands[index]) && !operands[index].isConstAddress) storeThrough(operands[index], value, call);
  }
  if (call.builtin == Builtin::Input) value.fromInput = false;
  return value;
}

Spread Interpreter::callVector(const Expr& call) {
  if (call.operands.empty()) return {};
  const Expr& address = call.operands.front();
  const Region* vector = names_.targetOf(address);
  evaluate(address);
  if (call.builtin == Builtin::VectorData) return sameEverywhere();
  if (call.builtin == Builtin::VectorSize) return load(regions::lengthOf(vector));
  const bool appends = call.builtin == Builtin::VectorAppend;
  Spread length = appends ? derived(load(regions::lengthOf(vector))) : sameEverywhere();
  Spread element = sameEverywhere();
  for (size_t index = 1; index < call.operands.size(); ++index) {
    (index == 1 && !appends ? length : element) = evaluate(call.operands[index]);
  }
  store({regions::elementsOf(vector), false, &call}, element);
  store({regions::lengthOf(vector), names_.isStart(address), &call}, length);
  if (const SlotId slot = slots_.find(vector); slot != noSlot) state_.values[slot] = SpreadTable::unknown;
  return {};
}

Spread Interpreter::callBuiltin(const Expr& call) {
  const std::vector<Expr>& operands = call.operands;
  switch (call.builtin) {
    case Builtin::Pure: return callPure(call);
    case Builtin::Caught: return sameEverywhere();
    case Builtin::Varying:
    case Builtin::Argument:
    case Builtin::Input:
    case Builtin::FileControl:
    case Builtin::Format:
    case Builtin::CopyMemory:
    case Builtin::SetMemory: return callFilling(call);
    case Builtin::VectorData:
    case Builtin::VectorSize:
    case Builtin::VectorResize:
    case Builtin::VectorAppend: return callVector(call);
    case Builtin::VectorCreate: return evaluateAll(call);
    case Builtin::Allocate:
    case Builtin::AllocateZeroed:
    case Builtin::Reallocate:
    case Builtin::New: evaluateAll(call); return sameEverywhere();
    case Builtin::AllocateArray: {
      if (operands.empty()) return {};
      Spread shape = sameEverywhere();
      for (const Expr& bounds : std::span(operands).subspan(1)) shape = combine(shape, evaluate(bounds));
      const Destination to{names_.regionOf(operands[0]), names_.isWhole(operands[0]), &call};
      store(to, shape);
      copyBelow(to, call, shape);
      return {};
    }
    case Builtin::Swap: {
      const Spread both = operands.size() == 2 ? weakUpdate(contentOf(operands[0]), contentOf(operands[1])) : Spread{};
      for (const Expr& operand : operands) {
        const Region* region = names_.targetOf(operand);
        region && region->type->kind == ir::TypeKind::Vector ? put(region, both) : forget(region);
      }
      return {};
    }
    case Builtin::None: return callUnknown(call);
    default: evaluateAll(call); return {};
  }
}

}  // namespace mpils::flow
