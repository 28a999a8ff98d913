#include "analysis/flow/function_memory.h"

#include <algorithm>
#include <ranges>
#include "analysis/base/assert.h"
#include "analysis/flow/collector.h"
#include "analysis/flow/spread_algebra.h"
#include "analysis/ir/walk.h"
#include "analysis/store/culprit.h"
#include "analysis/store/memo.h"

namespace mpils::flow {

using ir::Expr;

namespace {

constexpr size_t maxSummaryAccesses = 2048;

bool isVisibleToCallers(const Names& names, const Access& access) {
  const Region* region = access.region;
  if (isGlobal(region) || !region->belongsTo(names.function().name)) return true;
  if (region->isIndirect) return !names.isFresh(region);
  return access.isDeep && ir::innermostElement(region->type)->kind == ir::TypeKind::Pointer;
}

/// One access for each region.
class AccessSet {
 public:
  void add(const Access& access, bool alwaysRuns) {
    const auto [entry, isNew] = index_.try_emplace(access.region, accesses_.size());
    if (isNew) accesses_.push_back({.region = access.region});
    accesses_[entry->second].isComplete |= access.isComplete && alwaysRuns;
    accesses_[entry->second].isDeep |= access.isDeep;
  }
  std::vector<Access> take() {
    std::ranges::sort(accesses_, {}, [](const Access& access) { return access.region ? access.region->id : 0; });
    return std::move(accesses_);
  }

 private:
  boost::unordered_flat_map<const Region*, size_t> index_;
  std::vector<Access> accesses_;
};

Effects visibleEffects(const FunctionMemory& memory, const Names& names) {
  const Cfg& cfg = memory.cfg;
  std::vector<bool> alwaysRuns(cfg.nodes().size());
  for (NodeId id = Cfg::entry; id != noNode; id = cfg[id].postDominator) alwaysRuns[id] = true;
  Effects summary;
  AccessSet reads;
  AccessSet writes;
  for (const NodeId id : cfg.order()) {
    const Effects& effects = memory.nodes[id];
    summary.does |= effects.does;
    for (const Access& access : effects.reads) {
      if (isVisibleToCallers(names, access)) reads.add(access, false);
    }
    for (const Access& access : effects.writes) {
      if (isVisibleToCallers(names, access)) writes.add(access, alwaysRuns[id]);
    }
  }
  summary.reads = reads.take();
  summary.writes = writes.take();
  return summary;
}

/// Whether MPI keeps using the argument's memory, at calls that don't mention it.
bool isRetained(const mpi::Routine& routine, const mpi::Parameter& parameter) {
  if (parameter.role == mpi::Role::WindowBase) return true;
  if (parameter.type != mpi::ValueType::Choice) return false;
  return routine.form == mpi::Form::Persistent || routine.operation == mpi::Operation::GetAddress ||
         routine.operation == mpi::Operation::BufferAttach;
}

Summary summarise(const FunctionMemory& memory, const Names& names) {
  const Bindings& bindings = memory.bindings;
  Summary summary{.function = memory.function->name,
                  .returned = bindings.returned,
                  .returnsFresh = bindings.returnsFresh,
                  .mayReturn = memory.cfg.reachesExit(Cfg::entry),
                  .effects = visibleEffects(memory, names)};
  for (const Binding& parameter : bindings.locals | std::views::take(memory.function->parameterCount)) {
    summary.parameters.push_back(parameter.region);
    summary.isReassigned.push_back(parameter.assignments > 0);
  }
  boost::unordered_flat_set<const Region*> indirect;
  for (const std::vector<Access>* accesses : {&summary.effects.reads, &summary.effects.writes}) {
    for (const Access& access : *accesses) {
      if (access.region && access.region->isIndirect) indirect.insert(access.region);
    }
  }
  summary.isTooWide = indirect.size() > mostIndirectSlots;
  return summary;
}

std::shared_ptr<const Summary> narrowed(const std::shared_ptr<const Summary>& whole) {
  if (std::max(whole->effects.reads.size(), whole->effects.writes.size()) <= maxSummaryAccesses) return whole;
  Summary summary = *whole;
  summary.effects.does.unknown = true;
  for (std::vector<Access>* accesses : {&summary.effects.reads, &summary.effects.writes}) {
    if (accesses->size() > maxSummaryAccesses) *accesses = {Access{}};
  }
  return intern(std::move(summary));
}

std::vector<const Region*> findExposed(const Names& names) {
  std::vector<const Region*> exposed;
  for (const Expr* call : names.function().contents.mpiCalls) {
    const mpi::Routine& routine = *ir::routineOf(*call);
    for (size_t index = 0; index < std::min(routine.parameters.size(), call->operands.size()); ++index) {
      if (!isRetained(routine, routine.parameters[index])) continue;
      const Region* region = names.targetOf(call->operands[index]);
      exposed.push_back(region && region->type->kind == ir::TypeKind::Pointer ? regions::target(region) : region);
    }
  }
  if (isFortran(names.function().language)) {
    // LOC gives a Cray pointer its target.
    ir::forEachExpr(names.function().body, [&](const Expr& expr) {
      if (expr.kind == ir::ExprKind::Cast && ir::isInteger(expr.type) &&
          expr.operands[0].kind == ir::ExprKind::AddressOf)
        exposed.push_back(names.targetOf(expr.operands[0]));
    });
  }
  std::erase(exposed, nullptr);
  return exposed;
}

std::vector<const Region*> findComputedIntegers(const Names& names) {
  std::vector<const Region*> found;
  for (const Store& store : names.stores()) {
    if (!store.place || !ir::isInteger(store.place->type) || isMadeOfConstants(*store.value)) continue;
    const Region* region = names.regionOf(*store.place);
    if (region && (region->kind == RegionKind::Global || region->kind == RegionKind::Field)) found.push_back(region);
  }
  return found;
}

bool endsProgram(const Names& names, const Expr& expr) {
  if (const mpi::Routine* routine = ir::routineOf(expr)) return routine->operation == mpi::Operation::Abort;
  if (const Summary* callee = names.summaryOf(expr)) return !callee->mayReturn;
  return expr.builtin == ir::Builtin::Exit || expr.builtin == ir::Builtin::Abort;
}

std::vector<const Region*> globalRegionsOf(const ir::Function& function, const Globals& globals) {
  std::vector<const Region*> found;
  found.reserve(function.contents.globals.size());
  for (const Expr* place : function.contents.globals) found.push_back(globals.regionOf(*place));
  return found;
}

}  // namespace

FunctionMemory::FunctionMemory(std::shared_ptr<const ir::Function> body, Callees callees, const Globals& globals)
    : function(std::move(body)),
      globalRegions(globalRegionsOf(*function, globals)),
      bindings(bind(*function, std::move(callees), globals)),
      cfg(*function, [&](const Expr& expr) { return endsProgram({bindings, globals}, expr); }) {
  const Names names(bindings, globals);
  nodes.reserve(cfg.nodes().size());
  for (const Node& node : cfg.nodes()) nodes.push_back(Collector(names, cfg).of(node));
  whole = intern(summarise(*this, names));
  summary = narrowed(whole);
  pointers = pointerFactsOf(bindings, globals);
  exposed = findExposed(names);
  computedIntegers = findComputedIntegers(names);
}

const Slots& FunctionMemory::slots() const {
  std::call_once(hasSlots_, [this] { slots_.emplace(bindings, nodes, *summary); });
  return *slots_;
}

const Effects& FunctionMemory::effectsOf(const ir::Stmt& stmt, const Globals& globals) const {
  MPILS_ASSERT(cfg.has(stmt));
  const std::scoped_lock lock(mutex_);
  if (const auto known = statements_.find(&stmt); known != statements_.end()) return known->second;
  return statements_[&stmt] = Collector(Names(bindings, globals), cfg).of(stmt);
}

std::shared_ptr<const FunctionMemory> memoryOf(const std::shared_ptr<const ir::Function>& function, Callees callees,
                                               const Globals& globals) {
  const std::vector<const Region*> globalRegions = globalRegionsOf(*function, globals);
  const auto holds = [&](const FunctionMemory& known) {
    return known.globalRegions == globalRegions && known.bindings.callees == callees;
  };
  return store::memoOf<const ir::Function*, FunctionMemory>(store::Work::Effects).get(function.get(), holds, [&] {
    const worker::Suspect suspect(store::culpritOf(*function));
    return std::make_shared<const FunctionMemory>(function, callees, globals);
  });
}

}  // namespace mpils::flow
