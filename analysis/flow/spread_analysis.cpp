#include "analysis/flow/spread_analysis.h"

#include <algorithm>
#include <ranges>
#include "analysis/base/assert.h"
#include "analysis/base/hash.h"
#include "analysis/flow/interpreter.h"
#include "analysis/ir/walk.h"
#include "analysis/store/culprit.h"
#include "analysis/store/memo.h"

namespace mpils::flow {

using ir::ExprKind;

namespace {

constexpr int maxCallDepth = 1000;
constexpr size_t maxWidenings = 4;

/// Small functions, such as wrappers, are cheap to tell apart.
size_t exactVisitsFor(const Cfg& cfg) { return std::clamp<size_t>(1500 / cfg.nodes().size(), 4, 64); }

}  // namespace

SpreadAnalysis::SpreadAnalysis(const CallGraph& calls, const Memory& memory)
    : program_(calls.program()), calls_(calls), memory_(memory) {
  if (calls.mpiCalls().empty() && !program_.entry) return;
  holders_.emplace(calls, memory, values_.emplace(*pool_));
  functions_.reserve(program_.functions.size());
  for (const ir::Function* function : program_.functions) {
    const FunctionMemory& own = memory.of(*function);
    const bool isTooWide =
        function != program_.entry && (own.summary->isTooWide || own.slots().indirect().size() > mostIndirectSlots);
    functions_.emplace(function->name, PerFunction{function, &own, isTooWide ? 0 : own.slots().signature()});
  }
  if (program_.entry && functions_.contains(program_.entry->name)) start(functions_.at(program_.entry->name), true);
  for (const ir::Function* function : std::views::reverse(calls.bottomUp())) {
    PerFunction& each = functions_.at(function->name);
    const bool isRecursive = std::ranges::any_of(calls.callersOf(*function), [&](const ir::Site& caller) {
      return !memory.names(*caller.function).summaryOf(*caller.expr);
    });
    const bool isRoot = calls.hasUnknownCallers(*function) || each.hasUnfollowedCall || isRecursive;
    if (isRoot && each.signature != 0) start(each, false);
    if (each.signature == 0 || each.isLost) giveUp(each);
    each.wiring.reset();
  }
  holders_.reset();
  values_.reset();
}

void SpreadAnalysis::giveUp(PerFunction& function) {
  unfollowed_.push_back(function.function);
  function.published.clear();
  for (const auto& [call, summary] : function.memory->bindings.callees)
    functions_.at(call.first).hasUnfollowedCall = true;
}

ValueId SpreadAnalysis::initialValue(const Region* region, const ir::Function& main) {
  if (region->belongsTo(main.name)) {
    Spread arguments = sameEverywhere();
    arguments.fromArguments = true;
    return region->root->isParameter ? values_->intern(arguments) : SpreadTable::undefined;
  }
  const ir::Global* global = isGlobal(region) ? program_.global(region->root->owner) : nullptr;
  if (!global || !isMadeOfConstants(global->initialiser)) return SpreadTable::unknown;
  const bool isUnset = global->initialiser.kind == ExprKind::Absent;
  if (isUnset && (region->isIndirect || isFortran(main.language))) return SpreadTable::undefined;
  if (isUnset && ir::isInteger(region->type)) return values_->intern(sameNumber(0));
  const std::optional<Spread> value = spreadOfConstant(ir::withoutCasts(global->initialiser));
  return values_->intern(value && region->depth == 0 ? *value : sameEverywhere());
}

void SpreadAnalysis::start(PerFunction& root, bool isProgram) {
  const ir::Function& function = *root.function;
  const Slots& slots = root.memory->slots();
  const bool isCollective = isProgram || calls_.isEnteredTogether(function);
  Entry entry{.guard = {isCollective ? GuardKind::AllRanks : GuardKind::Unknown},
              .control = values_->intern(sameEverywhere()),
              .seedsDiffer = seedsDiffer_};
  for (SlotId slot = 0; slot < slots.size(); ++slot) {
    const Region* region = slots[slot];
    const bool isOwn = region->belongsTo(function.name) && !region->root->isParameter;
    const bool isFixed = region->root->isConstant && !region->isIndirect;
    entry.values.push_back(isProgram || isOwn || isFixed ? initialValue(region, function)
                                                         : values_->intern({.value = symbolFor(region)}));
  }
  if (Visit* visit = activate(root, seal(std::move(entry)))) {
    seedsDiffer_ |= visit->activation->seedsDiffer;
    publish(*visit);
  }
}

Entry SpreadAnalysis::widen(const PerFunction& callee, Entry entry) {
  SpreadTable& values = *values_;
  const Entry& known = *callee.visits.back()->activation->entry;
  for (size_t slot = 0; slot < entry.values.size(); ++slot) {
    if (entry.values[slot] == known.values[slot]) continue;
    const Spread& left = values[known.values[slot]];
    const Spread& right = values[entry.values[slot]];
    // One caller's value must not come back to another as a fact.
    Spread both = left.kind == right.kind && left.kind != SpreadKind::OneRank ? weakUpdate(left, right) : Spread{};
    both.since = {};
    entry.values[slot] = values.intern(both);
  }
  entry.guard = join(known.guard, entry.guard);
  entry.seedsDiffer &= known.seedsDiffer;
  if (entry.control != known.control) entry.control = SpreadTable::unknown;

  const size_t exact = exactVisitsFor(callee.memory->cfg);
  if (callee.visits.size() < exact + maxWidenings) return entry;
  const Entry& first = *callee.visits[exact]->activation->entry;
  const bool keepsSome = callee.visits.size() < exact + 2 * maxWidenings;
  for (size_t slot = 0; slot < entry.values.size(); ++slot) {
    if (!keepsSome || entry.values[slot] != first.values[slot]) entry.values[slot] = SpreadTable::unknown;
  }
  entry.guard = {};
  entry.control = SpreadTable::unknown;
  return entry;
}

SpreadAnalysis::Visit* SpreadAnalysis::activate(PerFunction& callee, const std::shared_ptr<const Entry>& entry) {
  MPILS_ASSERT(entry->values.size() == callee.memory->slots().size());
  auto& known = callee.visitsByEntry;
  if (const auto found = known.find(entry->hash); found != known.end()) return found->second;
  if (depth_ >= maxCallDepth || callee.isLost) return nullptr;
  const bool isExact = callee.visits.size() < exactVisitsFor(callee.memory->cfg);
  const std::shared_ptr<const Entry> taken = isExact ? entry : seal(widen(callee, *entry));
  const auto found = known.find(taken->hash);
  Visit* visit = found != known.end() ? found->second : recallOrInterpret(callee, taken);
  known[taken->hash] = visit;
  return known[entry->hash] = visit;
}

SpreadAnalysis::Visit* SpreadAnalysis::recallOrInterpret(PerFunction& callee,
                                                         const std::shared_ptr<const Entry>& entry) {
  if (!callee.environment) callee.environment = environmentOf(*callee.function, memory_, *holders_, pool_);
  using Key = std::tuple<const FunctionMemory*, const SpreadPool*, uint64_t, uint64_t>;
  auto& memo = store::memoOf<Key, Activation>(store::Work::Activation);
  const Key key{callee.memory, pool_.get(), callee.environment->hash, entry->hash};

  Visit& visit = *callee.visits.emplace_back(std::make_unique<Visit>());
  ++depth_;
  for (auto& known : memo.versionsOf(key)) {
    if (!visit.activation && replay(*known, visit)) visit.activation = std::move(known);
  }
  if (!visit.activation) {
    const worker::Suspect suspect(store::culpritOf(*callee.function));
    if (!callee.wiring) callee.wiring = std::make_unique<Wiring>(memory_, *callee.function);
    auto fresh = std::make_shared<Activation>(Activation{memory_.shared(*callee.function), pool_, entry});
    visit.callees.clear();
    std::make_unique<Interpreter>(*this, callee, *fresh, visit.callees)->run();
    visit.activation = memo.add(key, std::move(fresh), [](const Activation&) { return false; });
  }
  --depth_;
  callee.isLost |= visit.activation->isAbandoned;
  return visit.activation->isAbandoned ? nullptr : &visit;
}

bool SpreadAnalysis::replay(const Activation& known, Visit& visit) {
  visit.callees.clear();
  return std::ranges::all_of(known.calls, [&](const Activation::Call& call) {
    PerFunction& callee = functions_.at(call.callee);
    if (callee.signature != call.signature) return false;
    const Visit* again = visit.callees.emplace_back(call.entry ? activate(callee, call.entry) : nullptr);
    return (again ? again->activation->outcome : 0) == call.outcome;
  });
}

void SpreadAnalysis::publish(Visit& root) {
  std::vector<std::pair<Visit*, ir::Site>> pending{{&root, {}}};
  while (!pending.empty()) {
    const auto [visit, condition] = pending.back();
    pending.pop_back();
    if (std::exchange(visit->isPublished, true)) continue;
    const Activation& activation = *visit->activation;
    if (activation.entry->guard.kind != GuardKind::AllRanks) visit->condition = condition;
    functions_.at(activation.memory->function->name).published.push_back(visit);
    for (const Activation::SettledCall& call : std::views::reverse(activation.settledCalls)) {
      if (Visit* callee = visit->callees[call.index]) {
        pending.emplace_back(callee, call.condition.function ? call.condition : visit->condition);
      } else {
        functions_.at(activation.calls[call.index].callee).hasUnfollowedCall = true;
      }
    }
  }
}

const std::vector<const SpreadAnalysis::Visit*>& SpreadAnalysis::publishedIn(const ir::Function& function) const {
  static const std::vector<const Visit*> none;
  const auto found = functions_.find(function.name);
  return found == functions_.end() ? none : found->second.published;
}

Spread SpreadAnalysis::at(const ir::Function& function, const ir::Expr& expr, Moment moment) const {
  std::optional<Spread> all;
  std::optional<ValueId> previous;
  for (const Visit* visit : publishedIn(function)) {
    const std::optional<ValueId> value = visit->activation->at(expr, moment);
    if (value && value != std::exchange(previous, value)) all = all ? join(*all, (*pool_)[*value]) : (*pool_)[*value];
  }
  if (!all && moment == Moment::Value) all = spreadOfConstant(expr);
  return all.value_or(Spread{});
}

SpreadDigest SpreadAnalysis::digestOf(const ir::Function& function) const {
  SpreadDigest all;
  for (const Visit* visit : publishedIn(function)) all.add(visit->activation->digest);
  return all;
}

Guard SpreadAnalysis::guardOf(const ir::Function& function, NodeId node) const {
  std::optional<Guard> all;
  if (node == noNode) return {};
  for (const Visit* visit : publishedIn(function)) {
    const Guard* own = visit->activation->guardOf(node);
    if (!own) continue;
    Guard guard = *own;
    if (!guard.condition.function) guard.condition = visit->condition;
    all = all ? join(*all, guard) : guard;
  }
  return all.value_or(Guard{});
}

}  // namespace mpils::flow
