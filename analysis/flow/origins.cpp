#include "analysis/flow/origins.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <map>

#include "analysis/flow/names.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;
using ir::ExprKind;
using Kind = Write::Kind;

namespace {

std::vector<const Write*> reaching(const Cfg& cfg, const std::vector<const Write*>& writes, NodeId node) {
  std::vector<const Write*> found;
  boost::unordered_flat_map<NodeId, const Write*> writers;
  for (const Write* write : writes) {
    // A borrower may write at any time.
    write->kind == Kind::Lent ? found.push_back(write) : void(writers[cfg.nodeOf(*write->cause.expr)] = write);
  }
  if (writers.empty()) found.push_back(nullptr);
  std::vector<bool> isSeen(writers.empty() ? 0 : cfg.nodes().size());
  for (std::vector<NodeId> open{node}; !open.empty() && !writers.empty();) {
    const NodeId current = open.back();
    open.pop_back();
    if (current == Cfg::entry) found.push_back(nullptr);
    for (const NodeId earlier : cfg[current].predecessors) {
      if (isSeen[earlier]) continue;
      isSeen[earlier] = true;
      const auto writer = writers.find(earlier);
      writer == writers.end() ? open.push_back(earlier) : found.push_back(writer->second);
    }
  }
  return found;
}

}  // namespace

const mpi::Routine* Origin::routine() const { return address ? ir::routineOf(*site.expr) : nullptr; }

mpi::Role Origin::role() const {
  const size_t index = routine() ? address - site.expr->operands.data() : 0;
  return routine() && index < routine()->parameters.size() ? routine()->parameters[index].role : mpi::Role::Other;
}

std::optional<int64_t> Origin::constant() const {
  if (const mpi::Constant* named = ir::constantOf(*site.expr)) return named->value;
  return ir::literalOf(*site.expr);
}

bool Origins::isResultOf(mpi::Operation operation) const {
  const auto isResult = [&](const Origin& origin) {
    return origin.routine() && origin.routine()->operation == operation && origin.role() != mpi::Role::Other;
  };
  return std::ranges::any_of(known, isResult) && std::ranges::all_of(known, [&](const Origin& origin) {
           return isResult(origin) || (origin.constant() && !origin.isArgument);
         });
}

std::optional<std::set<int64_t>> Origins::constants() const {
  if (!isClosed()) return std::nullopt;
  std::set<int64_t> values;
  for (const Origin& origin : known) {
    if (!origin.constant()) return std::nullopt;
    values.insert(*origin.constant());
  }
  return values;
}

class OriginIndex::Search {
 public:
  explicit Search(const OriginIndex& index) : index_(index), facts_(index.facts_) {}

  void addValue(ir::Site site, bool isArgument = false, std::optional<Holder> into = std::nullopt) {
    const Expr& expr = ir::withoutCasts(*site.expr);
    const auto addOperand = [&](size_t index) { addValue({site.function, &expr.operands[index]}, isArgument, into); };
    const mpi::Routine* routine = ir::routineOf(expr);
    if (const auto holder = holderOf(site.function, expr)) {
      const bool isUntracked = expr.kind == ExprKind::Index && ir::isFloating(ir::innermostElement(expr.type));
      found_.mayBeOverwritten |= isUntracked || (expr.isVirtual && !facts_.calleeOf(expr));
      if (!isUntracked) addHolder(*holder, true);
    } else if (expr.kind == ExprKind::Conditional) {
      addOperand(1);
      addOperand(2);
    } else if (!expr.operands.empty() && (expr.kind == ExprKind::AddressOf || expr.kind == ExprKind::Sequence ||
                                          (expr.kind == ExprKind::Assign && expr.op == ir::Op::None) ||
                                          (routine && routine->operation == mpi::Operation::ConvertHandle))) {
      addOperand(expr.operands.size() - 1);
    } else if (expr.kind != ExprKind::Absent) {
      found_.known.push_back({{site.function, &expr}, nullptr, isArgument, into});
    }
  }

  /// Without `hasInflow`, only what is written through the holder counts, and not what it was set to point at.
  void addHolder(const Holder& holder, bool hasInflow) {
    if (!seen_.emplace(holder, hasInflow).second) return;
    const std::vector<const Write*> writes = index_.writesTo(holder);
    constexpr size_t mostSteps = 2000;
    steps_ += 1 + writes.size();
    if (steps_ > mostSteps) return void(found_.mayBeOverwritten = true);
    const size_t before = found_.known.size() + found_.outside.size() + seen_.size();
    for (const Write* write : writes) addWrite(*write, hasInflow);
    if (!hasInflow) return;
    if (holder.isParameter()) return addArguments(holder);
    const auto setsIt = [](const Write* write) { return write->kind != Kind::Passed && write->kind != Kind::Lent; };
    const bool isBarren = before == found_.known.size() + found_.outside.size() + seen_.size();
    if (isBarren && std::ranges::none_of(writes, setsIt)) found_.outside.push_back(holder);
  }

  void addWrite(const Write& write, bool hasInflow) {
    switch (write.kind) {
      case Kind::Value: return addValue({write.cause.function, write.value}, false, write.holder);
      case Kind::Lent: return addHolder(write.borrower, false);
      case Kind::Passed: return addPassed(write);
      case Kind::Computed: return found_.known.push_back({write.cause});
      case Kind::Pointing:
        if (const auto target = holderOf(write.cause.function, *write.value); target && hasInflow)
          addHolder(*target, true);
    }
  }

  Origins finish() && { return std::move(found_); }

 private:
  void addPassed(const Write& write) {
    const Expr& call = *write.cause.expr;
    if (call.kind == ExprKind::MpiCall || call.kind == ExprKind::Builtin)
      return found_.known.push_back({write.cause, write.value});
    if (const auto parameter = index_.borrowerOf(write)) return addHolder(*parameter, false);
    found_.mayBeOverwritten = true;
  }

  void addArguments(const Holder& parameter) {
    const auto callers = facts_.callersOf(*parameter.function);
    if (callers.empty() || facts_.hasUnknownCallers(*parameter.function)) found_.outside.push_back(parameter);
    for (const ir::Site& call : callers) {
      if (const Expr* argument = Names::argumentFor(*call.expr, parameter.index))
        addValue({call.function, argument}, true);
    }
  }

  const OriginIndex& index_;
  const Facts& facts_;
  Origins found_;
  boost::unordered_flat_set<std::pair<Holder, bool>> seen_;
  size_t steps_ = 0;
};

OriginIndex::OriginIndex(const Facts& facts) : facts_(facts) {
  const ir::Program& program = facts.program();
  const auto index = [&](const Writes& writes) {
    for (const Write& write : writes.shared) shared_[write.holder].push_back(&write);
  };
  const auto addFields = [&](const Writes& from) {
    Writes& writes = *initialisers_.emplace_back(std::make_unique<Writes>(from.function));
    for (const Expr* list : from.lists) {
      const ir::Record* record = program.record(list->type->name);
      for (size_t field = 0; record && field < std::min(record->fields.size(), list->operands.size()); ++field)
        writes.addInitialiser({nullptr, record->name, record->fields[field].offset}, *list, list->operands[field]);
    }
    index(writes);
  };
  for (const ir::Function* function : program.functions) {
    const Writes& writes = *(byFunction_[function] = writesOf(program.placed(*function).function));
    index(writes);
    if (!writes.lists.empty()) addFields(writes);
  }
  Writes& statics = *initialisers_.emplace_back(std::make_unique<Writes>());
  for (const auto& [name, global] : std::map(program.globals.begin(), program.globals.end())) {
    statics.addInitialiser({nullptr, name, Holder::ofGlobal}, global->initialiser, global->initialiser);
    ir::forEachExpr(global->initialiser, [&](const Expr& expr) { statics.addOperands(expr); });
  }
  for (const auto& [name, record] : std::map(program.records.begin(), program.records.end())) {
    for (const ir::Field& field : record->fields)
      statics.addInitialiser({nullptr, name, field.offset}, field.initialiser, field.initialiser);
    for (const ir::Overrider& each : record->overriders) overriders_[each.method].push_back(each.function);
  }
  index(statics);
  addFields(statics);
}

const OriginIndex& OriginIndex::of(const Facts& facts) {
  const auto build = [](const Facts& facts) { return std::make_unique<const OriginIndex>(facts); };
  return *facts.derived(+build);
}

Origins OriginIndex::originsOf(ir::Site value) const {
  const Expr& bare = ir::withoutCasts(*value.expr);
  const bool isPlain = !bare.isVirtual && !ir::isFloating(ir::innermostElement(bare.type));
  if (const auto holder = holderOf(value.function, bare); holder && isPlain) return originsOf(*holder);
  Search search(*this);
  search.addValue(value);
  return std::move(search).finish();
}

const Origins& OriginIndex::originsOf(const Holder& holder) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = known_.try_emplace(holder);
  if (!isNew) return entry->second;
  Search search(*this);
  search.addHolder(holder, true);
  return entry->second = std::move(search).finish();
}

std::optional<Holder> OriginIndex::borrowerOf(const Write& write) const {
  if (write.kind == Kind::Lent) return write.borrower;
  const ir::Function* callee = write.kind == Kind::Passed ? facts_.calleeOf(*write.cause.expr) : nullptr;
  if (!callee) return std::nullopt;
  const Expr& call = *write.cause.expr;
  const int64_t index = write.value - call.operands.data() + (call.kind == ExprKind::Construct ? 1 : 0);
  return index < callee->parameterCount ? std::optional(Holder{callee, {}, index}) : std::nullopt;
}

const Origins& OriginIndex::originsOf(const Write& write) const {
  const std::scoped_lock lock(mutex_);
  const auto recall = [&](auto& answers, const auto& key) -> const Origins& {
    const auto [entry, isNew] = answers.try_emplace(key);
    if (!isNew) return entry->second;
    Search search(*this);
    search.addWrite(write, true);
    return entry->second = std::move(search).finish();
  };
  const std::optional<Holder> borrower = borrowerOf(write);
  return borrower ? recall(writtenThrough_, *borrower) : recall(written_, &write);
}

std::vector<const Write*> OriginIndex::writesTo(const Holder& holder) const {
  if (!holder.function) {
    const auto found = shared_.find(holder);
    return found == shared_.end() ? std::vector<const Write*>() : found->second;
  }
  std::vector<const Write*> writes;
  for (const Write& write : byFunction_.at(holder.function)->ofLocal(holder.index)) writes.push_back(&write);
  return writes;
}

std::vector<const Write*> OriginIndex::writesReaching(const Holder& local, NodeId node) const {
  std::vector<const Write*> writes = writesTo(local);
  std::erase_if(writes, [&](const Write* write) {
    if (write->kind != Kind::Lent && write->kind != Kind::Passed) return false;
    const Origins& written = originsOf(*write);
    return written.known.empty() && written.outside.empty() && !written.mayBeOverwritten;
  });
  return reaching(facts_.cfg(*local.function), writes, node);
}

std::vector<const Write*> OriginIndex::pointingsReaching(const Holder& local, NodeId node) const {
  std::vector<const Write*> writes = writesTo(local);
  const auto mayRepoint = [](const Write* write) {
    const Expr* place = write->kind == Kind::Pointing || !write->value ? nullptr : ir::placeAt(*write->value);
    return place && place->kind == ExprKind::Local;
  };
  if (std::ranges::any_of(writes, mayRepoint)) return {};
  std::erase_if(writes, [](const Write* write) { return write->kind != Kind::Pointing; });
  writes = reaching(facts_.cfg(*local.function), writes, node);
  std::erase(writes, nullptr);
  return writes;
}

std::vector<const ir::Function*> OriginIndex::calleesOf(ir::Site call) const {
  if (const ir::Function* callee = facts_.calleeOf(*call.expr)) return {callee};
  std::vector<Name> names;
  if (call.expr->kind == ExprKind::IndirectCall) {
    const Origins targets = originsOf({call.function, &call.expr->operands.front()});
    if (!targets.isClosed()) return {};
    for (const Origin& target : targets.known) {
      if (target.constant() != 0) names.push_back(target.site.expr->name);
    }
  } else if (const auto found = overriders_.find(call.expr->name); found != overriders_.end()) {
    names = found->second;
    // A method that is pure or deferred has no body.
    std::erase_if(names, [&](Name name) { return !facts_.program().function(name); });
  }
  std::vector<const ir::Function*> callees;
  for (const Name name : names) {
    const ir::Function* callee = facts_.program().function(name);
    if (!byFunction_.contains(callee)) return {};
    if (std::ranges::count(callees, callee) == 0) callees.push_back(callee);
  }
  return callees;
}

}  // namespace mpils::flow
