#include "analysis/flow/memory.h"

#include <algorithm>

#include "analysis/flow/escapes.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;

namespace {

constexpr size_t maxSummaryAccesses = 2048;

bool isVisibleToCallers(const Names& names, const Access& access) {
  const Region* region = access.region;
  if (isGlobal(region) || region->root->function != &names.function()) return true;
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
  std::vector<Access> take() { return std::move(accesses_); }

 private:
  boost::unordered_flat_map<const Region*, size_t> index_;
  std::vector<Access> accesses_;
};

Effects summarise(const FunctionMemory& memory) {
  const Cfg& cfg = *memory.cfg;
  std::vector<bool> alwaysRuns(cfg.nodes().size());
  for (NodeId id = Cfg::entry; id != noNode; id = cfg[id].postDominator) alwaysRuns[id] = true;
  Effects summary;
  AccessSet reads;
  AccessSet writes;
  for (const NodeId id : cfg.order()) {
    const Effects& effects = memory.nodes[id];
    summary.does |= effects.does;
    for (const Access& access : effects.reads) {
      if (isVisibleToCallers(*memory.names, access)) reads.add(access, false);
    }
    for (const Access& access : effects.writes) {
      if (isVisibleToCallers(*memory.names, access)) writes.add(access, alwaysRuns[id]);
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

bool areDisjoint(const IndexRange& left, const IndexRange& right) {
  return distance(left.last, right.first) > 0 || distance(right.last, left.first) > 0;
}

}  // namespace

Memory::Memory(const ir::Program& program, const CallGraph& calls, std::vector<std::string>& notes)
    : table_(program), notes_(notes) {
  for (const ir::Function* function : calls.bottomUp()) add(*function, calls);
  std::vector<const Names*> topDown;
  for (const ir::Function* function : calls.bottomUp()) topDown.push_back(of(*function).names.get());
  std::ranges::reverse(topDown);
  std::optional<Aliases::Unseen> unseen;
  if (calls.isCautious()) {
    unseen = {.escaped = findEscapes(program, calls, *this)};
    std::ranges::copy_if(program.functions, std::back_inserter(unseen->called),
                         [&](const ir::Function* function) { return calls.hasUnknownCallers(*function); });
  }
  aliases_.emplace(program, topDown, std::move(unseen));
  findExposed(calls);
}

void Memory::add(const ir::Function& function, const CallGraph& calls) {
  const size_t position = functions_.size();
  // A recursive call comes no earlier than its caller, and counts as unknown.
  const auto finished = [this, &calls, position](const Expr& call) -> const FunctionMemory* {
    const ir::Function* callee = calls.calleeOf(call);
    const auto found = callee ? functions_.find(callee) : functions_.end();
    return found != functions_.end() && found->second.position < position ? &found->second : nullptr;
  };
  const auto endsProgram = [&](const Expr& expr) {
    if (const mpi::Routine* routine = ir::routineOf(expr)) return routine->operation == mpi::Operation::Abort;
    if (const FunctionMemory* callee = finished(expr)) return !callee->cfg->reachesExit(Cfg::entry);
    return expr.builtin == ir::Builtin::Exit || expr.builtin == ir::Builtin::Abort;
  };
  FunctionMemory& memory = functions_[&function];
  memory.position = position;
  memory.cfg = std::make_unique<Cfg>(function, endsProgram);
  memory.names = std::make_unique<Names>(function, table_, [finished](const Expr& call) {
    const FunctionMemory* callee = finished(call);
    return callee ? callee->names.get() : nullptr;
  });
  for (const Node& node : memory.cfg->nodes()) memory.nodes.push_back(collector(function).of(node));
  memory.summary = summarise(memory);
  for (std::vector<Access>* accesses : {&memory.summary.reads, &memory.summary.writes}) {
    if (accesses->size() <= maxSummaryAccesses || calls.callersOf(function).empty()) continue;
    *accesses = {Access{}};
    memory.summary.does.unknown = true;
    std::string note = function.displayName.str() + " touches too many variables to follow them through its calls";
    if (notes_.empty() || notes_.back() != note) notes_.push_back(std::move(note));
  }
}

void Memory::findExposed(const CallGraph& calls) {
  for (const ir::Site& site : calls.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*site.expr);
    const size_t count = std::min(routine.parameters.size(), site.expr->operands.size());
    for (size_t index = 0; index < count; ++index) {
      if (!isRetained(routine, routine.parameters[index])) continue;
      const Region* region = of(*site.function).names->targetOf(site.expr->operands[index]);
      if (region && region->type->kind == ir::TypeKind::Pointer) region = table_.target(region);
      if (region && std::ranges::find(exposed_, region) == exposed_.end()) exposed_.push_back(region);
    }
  }
  for (const ir::Function* function : calls.bottomUp()) {
    if (!isFortran(function->language)) continue;
    // LOC gives a Cray pointer its target.
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
      if (expr.kind != ir::ExprKind::Cast || !ir::isInteger(expr.type) ||
          expr.operands[0].kind != ir::ExprKind::AddressOf)
        return;
      if (const Region* region = of(*function).names->targetOf(expr.operands[0])) exposed_.push_back(region);
    });
  }
}

Collector Memory::collector(const ir::Function& function) const {
  const FunctionMemory& memory = of(function);
  return {*memory.names, *memory.cfg,
          [this](const ir::Function& callee) -> const Effects& { return of(callee).summary; }};
}

bool Memory::mayTouch(const Access& access, const Region* region) const {
  if (aliases_->mayOverlap(access.region, region)) return true;
  if (!access.isDeep) return false;
  for (; region->isIndirect; region = region->parent) {
    if (region->kind == RegionKind::Target && aliases_->mayOverlap(access.region, region->parent)) {
      return region->parent->kind != RegionKind::Local || region->parent == access.region;
    }
  }
  return false;
}

bool Memory::mayOverlap(const Access& left, const Access& right) const {
  if (!mayTouch(left, right.region) && !(right.isDeep && mayTouch(right, left.region))) return false;
  if (left.region != right.region || !left.region || left.ranges.size() != right.ranges.size()) return true;
  for (size_t index = 0; index < left.ranges.size(); ++index) {
    if (areDisjoint(left.ranges[index], right.ranges[index])) return false;
  }
  return true;
}

bool Memory::mayTouch(const Effects& code, const std::vector<Access>& accesses, const Access& memory) const {
  if (isNothing(memory.region)) return false;
  if (code.does.unknown && isGlobal(memory.region)) return true;
  if (code.does.communicates && isExposed(memory.region)) return true;
  if (std::ranges::none_of(accesses, [&](const Access& access) {
        return mayTouch(access, memory.region) || mayOverlap(access, memory);
      })) {
    return false;
  }
  const auto changes = [&](const Region* variable) {
    return (code.does.unknown && isGlobal(variable)) ||
           std::ranges::any_of(code.writes, [&](const Access& write) { return mayTouch(write, variable); });
  };
  Access stable = memory;
  forgetRanges(stable, changes);
  if (memory.region && memory.region->kind == RegionKind::Target && changes(memory.region->parent)) {
    stable.ranges.clear();
  }
  return std::ranges::any_of(accesses, [&](const Access& access) { return mayOverlap(access, stable); });
}

bool Memory::isExposed(const Region* region) const {
  if (!region || aliases_->hasEscaped(region)) return true;
  const Region* root = region->root;
  if (root->kind == RegionKind::Local && root->function->locals[root->local].isVolatile) return true;
  if (stored(root).global && stored(root).global->isVolatile) return true;
  return std::ranges::any_of(exposed_, [&](const Region* each) { return aliases_->mayOverlap(each, region); });
}

}  // namespace mpils::flow
