#include "analysis/flow/spread_analysis.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "analysis/flow/interpreter.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;
using ir::ExprKind;

namespace {

constexpr int64_t stepBudget = 60'000'000;
/// What the functions that are followed may cost, in a program whose whole would not fit the budget.
constexpr int64_t reducedCost = 3'000'000;
constexpr int maxCallDepth = 40;
constexpr size_t maxWidenings = 4;

/// Small functions, such as wrappers, are cheap to tell apart.
size_t exactActivationsFor(const Cfg& cfg) { return std::clamp<size_t>(1500 / cfg.nodes().size(), 4, 64); }

std::optional<std::pair<size_t, size_t>> holderOf(const Region* region) {
  if (!region) return std::nullopt;
  if (region->kind == RegionKind::Global ||
      (region->kind == RegionKind::Field && !region->isIndirect && isGlobal(region))) {
    return std::pair<size_t, size_t>(region->id, 0);
  }
  if (region->kind != RegionKind::Field || region->name.empty()) return std::nullopt;
  const Name record = ir::innermostElement(region->parent->type)->name;
  return std::pair(std::hash<Name>()(record), std::hash<Name>()(region->name));
}

bool isConstant(const Expr& initialiser) {
  bool result = true;
  ir::forEachExpr(initialiser, [&](const Expr& expr) {
    result &= spreadOfConstant(expr) || expr.kind == ExprKind::List || expr.kind == ExprKind::Cast ||
              expr.kind == ExprKind::Unary || expr.kind == ExprKind::Binary;
  });
  return result;
}

/// Any write may change any other region, so the steps grow with the square of the regions that a function touches.
int64_t costOf(const FunctionMemory& function) {
  boost::unordered_flat_set<const Region*> regions;
  for (const Effects& node : function.nodes) {
    for (const Access& access : node.reads) regions.insert(access.region);
    for (const Access& access : node.writes) regions.insert(access.region);
  }
  return std::ssize(regions) * std::ssize(regions);
}

/// None if the budget is likely to do for all, else the costliest. `main` stays if it can fit.
std::unordered_set<const ir::Function*> functionsToSkip(const ir::Program& program, const Memory& memory) {
  std::vector<std::pair<int64_t, const ir::Function*>> costs;
  for (const ir::Function* function : program.functions) {
    const int64_t cost = costOf(memory.of(*function));
    if (function != program.entry || cost > stepBudget) costs.emplace_back(cost, function);
  }
  std::ranges::stable_sort(costs, {}, [](const auto& each) { return each.first; });
  std::unordered_set<const ir::Function*> skipped;
  int64_t total = 0;
  for (const auto& [cost, function] : costs) {
    total += cost;
    if (total > reducedCost) skipped.insert(function);
  }
  if (total <= stepBudget) skipped.clear();
  return skipped;
}

}  // namespace

SpreadAnalysis::SpreadAnalysis(const ir::Program& program, const CallGraph& calls, const Memory& memory,
                               std::vector<std::string>& notes)
    : program_(program), calls_(calls), memory_(memory) {
  if (calls.mpiCalls().empty() && !program.entry) return;
  skipped_ = functionsToSkip(program, memory);
  findRankHolders();
  if (std::ranges::count(program.functions, program.entry) > 0 && !skipped_.contains(program.entry))
    start(*program.entry, true);
  for (auto each = calls.bottomUp().rbegin(); each != calls.bottomUp().rend(); ++each) {
    const ir::Function& function = **each;
    if (skipped_.contains(&function)) continue;
    const bool hasUnfollowedCall = std::ranges::any_of(calls.callersOf(function), [&](const ir::Site& caller) {
      return skipped_.contains(caller.function) || !memory.of(*caller.function).names->calleeNames(*caller.expr);
    });
    if (calls.hasUnknownCallers(function) || hasUnfollowedCall) start(function, false);
  }
  if (!skipped_.empty() && !gaveUp_)
    notes.emplace_back("the program is too large to follow values through the functions that touch the most memory");
  if (gaveUp_) {
    // What is known of some calls of a function says nothing about the others.
    results_.clear();
    functions_.clear();
    notes.emplace_back("the program is too large to follow how its values are spread over the ranks");
  }
  published_.clear();
  for (auto& [function, entry] : functions_) entry.activations.clear();
}

SpreadAnalysis::PerFunction& SpreadAnalysis::of(const ir::Function& function) {
  const auto found = functions_.find(&function);
  if (found != functions_.end()) return found->second;
  return functions_.emplace(&function, PerFunction{Slots(memory_, function)}).first->second;
}

void SpreadAnalysis::findRankHolders() {
  for (const ir::Site& site : calls_.mpiCalls()) {
    const mpi::Operation operation = ir::routineOf(*site.expr)->operation;
    const bool isRank = operation == mpi::Operation::CommRank;
    if (!isRank && operation != mpi::Operation::CommSize) continue;
    const Expr* output = ir::argumentOf(*site.expr, isRank ? mpi::Role::Rank : mpi::Role::Size);
    const Expr* comm = ir::argumentOf(*site.expr, mpi::Role::Comm);
    const auto holder = output && comm ? holderOf(memory_.of(*site.function).names->targetOf(*output)) : std::nullopt;
    if (!holder) continue;
    const Spread value = rankOrSize(isRank, spreadOfConstant(ir::withoutCasts(*comm)).value_or(Spread{}).value, site);
    const auto [entry, isNew] = rankHolders_.try_emplace(*holder, value);
    if (!isNew) entry->second = join(entry->second, value);
  }
  for (const ir::Function* function : program_.functions) {
    const Names& names = *memory_.of(*function).names;
    for (const Store& store : names.stores()) {
      if (!store.place || !ir::isInteger(store.place->type) || isConstant(*store.value)) continue;
      if (const auto holder = holderOf(names.regionOf(*store.place))) rankHolders_.erase(*holder);
    }
  }
}

std::optional<Spread> SpreadAnalysis::heldBy(const Region* region) const {
  const auto holder = holderOf(region);
  const auto found = holder ? rankHolders_.find(*holder) : rankHolders_.end();
  return found == rankHolders_.end() ? std::nullopt : std::optional(found->second);
}

ValueId SpreadAnalysis::initialValue(const Region* region, const ir::Function& main) {
  if (region->root->function == &main) {
    Spread arguments = sameEverywhere();
    arguments.fromArguments = true;
    const bool isParameter = region->root->kind == RegionKind::Local && region->root->local < main.parameterCount;
    return isParameter ? values_.intern(arguments) : SpreadTable::undefined;
  }
  const ir::Global* global = stored(region->root).global;
  if (!global || !isConstant(global->initialiser)) return SpreadTable::unknown;
  const bool isUnset = global->initialiser.kind == ExprKind::Absent;
  if (isUnset && (region->isIndirect || isFortran(main.language))) return SpreadTable::undefined;
  if (isUnset && ir::isInteger(region->type)) return values_.intern(sameNumber(0));
  const std::optional<Spread> value = spreadOfConstant(ir::withoutCasts(global->initialiser));
  return values_.intern(value && region->depth == 0 ? *value : sameEverywhere());
}

void SpreadAnalysis::start(const ir::Function& function, bool isProgram) {
  const Slots& slots = of(function).slots;
  const bool isCollective = isProgram || calls_.isEnteredTogether(function);
  Activation request{.function = &function,
                     .guard = {isCollective ? GuardKind::AllRanks : GuardKind::Unknown},
                     .control = sameEverywhere()};
  for (SlotId slot = 0; slot < slots.size(); ++slot) {
    const Region* region = slots[slot];
    const Region* root = region->root;
    const bool isOwn =
        root->function == &function && (root->kind != RegionKind::Local || root->local >= function.parameterCount);
    const bool isFixed = stored(root).global && stored(root).global->isConstant && !region->isIndirect;
    request.entry.push_back(isProgram || isOwn || isFixed ? initialValue(region, function)
                                                          : values_.intern({.value = symbolFor(region)}));
  }
  if (const Activation* activation = activate(std::move(request))) publish(*activation);
}

void SpreadAnalysis::checkBudget() { gaveUp_ |= steps_ > stepBudget; }

Activation SpreadAnalysis::widen(const Activation& known, Activation request) {
  for (size_t slot = 0; slot < request.entry.size(); ++slot) {
    if (request.entry[slot] == known.entry[slot]) continue;
    const Spread& left = values_[known.entry[slot]];
    const Spread& right = values_[request.entry[slot]];
    // One caller's value must not come back to another as a fact.
    Spread both = left.kind == right.kind && left.kind != SpreadKind::OneRank ? blur(left, right) : Spread{};
    both.since = {};
    request.entry[slot] = values_.intern(both);
  }
  request.guard = join(known.guard, request.guard);
  if (request.control != known.control) request.control = {};
  return request;
}

const Activation* SpreadAnalysis::activate(Activation request) {
  PerFunction& entry = of(*request.function);
  std::deque<Activation>& known = entry.activations;
  const auto matches = [&](const Activation& each) {
    return each.entry == request.entry && each.control == request.control && each.guard.kind == request.guard.kind &&
           each.guard.rank == request.guard.rank && each.guard.comm == request.guard.comm;
  };
  steps_ += known.size() + request.entry.size() / 4;
  if (const auto found = std::ranges::find_if(known, matches); found != known.end()) return &*found;
  if (entry.exactCount < exactActivationsFor(*memory_.of(*request.function).cfg)) {
    ++entry.exactCount;
  } else {
    request = widen(known.back(), std::move(request));

    if (known.size() >= entry.exactCount + maxWidenings) {
      for (size_t slot = 0; slot < request.entry.size(); ++slot) {
        if (request.entry[slot] != known[entry.exactCount].entry[slot]) request.entry[slot] = SpreadTable::unknown;
      }
      request.guard = {};
      request.control = {};
    }
    if (known.size() >= entry.exactCount + 2 * maxWidenings) std::ranges::fill(request.entry, SpreadTable::unknown);
    if (matches(known.back())) return &known.back();
  }
  gaveUp_ |= depth_ >= maxCallDepth;
  if (gaveUp_) return nullptr;
  Activation& activation = known.emplace_back(std::move(request));
  ++depth_;
  Interpreter(*this, activation).run();
  --depth_;
  return &activation;
}

void SpreadAnalysis::publish(const Activation& root) {
  std::vector<const Activation*> pending{&root};
  while (!pending.empty()) {
    const Activation& activation = *pending.back();
    pending.pop_back();
    if (!published_.insert(&activation).second) continue;
    pending.insert(pending.end(), activation.callees.rbegin(), activation.callees.rend());
    for (const auto& [expr, moment, value] : activation.observations) {
      const auto [entry, isNew] = results_.try_emplace({expr, moment}, value);
      if (!isNew) entry->second = values_.join(entry->second, value);
    }
    std::vector<std::optional<Guard>>& guards = of(*activation.function).guards;
    guards.resize(memory_.of(*activation.function).cfg->nodes().size());
    for (const auto& [node, guard] : activation.guards)
      guards[node] = guards[node] ? join(*guards[node], guard) : guard;
  }
}

Spread SpreadAnalysis::at(const Expr& expr, Moment moment) const {
  const auto found = results_.find({&expr, moment});
  if (found != results_.end()) return values_[found->second];
  return moment == Moment::Value ? spreadOfConstant(expr).value_or(Spread{}) : Spread{};
}

Guard SpreadAnalysis::guardOf(const ir::Function& function, NodeId node) const {
  const auto found = functions_.find(&function);
  const bool isKnown = found != functions_.end() && node < found->second.guards.size();
  return isKnown ? found->second.guards[node].value_or(Guard{}) : Guard{};
}

}  // namespace mpils::flow
