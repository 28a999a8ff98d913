#include "analysis/ranks/slice/sliced_program.h"

#include <algorithm>
#include <atomic>
#include <boost/unordered/unordered_flat_set.hpp>

#include "analysis/base/hash.h"
#include "analysis/flow/summary.h"
#include "analysis/ir/hash.h"
#include "analysis/ir/walk.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;

bool callsInit(const ir::Function* function) {
  return std::ranges::any_of(function->contents.mpiCalls,
                             [](const Expr* call) { return ir::routineOf(*call)->operation == mpi::Operation::Init; });
}

}  // namespace

SlicedProgram::SlicedProgram(const flow::Facts& facts, Formulas formulas)
    : facts_(facts), original_(facts.program()), code_{.globals = original_.globals, .records = original_.records} {
  const ir::Program& original = original_;
  for (const ir::Function* function : original.functions) {
    std::shared_ptr<const Slice> slice = sliceOf(original.placed(*function).function, formulas);
    const ir::Function* code = slice->code.get();
    code_.functions.push_back(code);
    code_.functionsByName[code->name] = code;
    if (function == original.entry) code_.entry = code;
    entries_[code].slice = std::move(slice);
  }
  for (const ir::LostCall& lost : original.lostCalls) {
    const ir::Function* owner = original.functionAt(lost.location);
    lostCalls_.push_back({&mpi::routine(lost.routine), lost.reason == ir::LostCall::Reason::ParseError,
                          owner ? code_.function(owner->name) : nullptr});
  }
  hasErrors_ = std::ranges::any_of(original.units, [](const auto& unit) { return unit->errorCount > 0; });
  mayLackInit_ = original.units.size() > 1 && std::ranges::none_of(code_.functions, callsInit);
  findIndirectCallees();
  findTraits();
  for (auto& [function, entry] : entries_) {
    const auto& summary = facts.interfaceOf(*entry.slice->original);
    if (isKernel(entry, *summary)) entry.kernel = summary;
    entry.isGetter =
        summary->effects.writes.empty() && summary->effects.does == flow::Behaviour() && !entry.traits.loopsLong;
  }
  findEndings();
  findEagerGlobals();
  if (code_.entry) hashEnvironment(formulas);
}

std::vector<std::shared_ptr<const Slice>> SlicedProgram::slices() const {
  std::vector<std::shared_ptr<const Slice>> all;
  for (const auto& [function, entry] : entries_) all.push_back(entry.slice);
  return all;
}

void SlicedProgram::findIndirectCallees() {
  for (const auto& [name, record] : code_.records) {
    for (const ir::Overrider& each : record->overriders) {
      if (each.function != each.method) overriders_[each.method].push_back(each.function);
    }
  }
  boost::unordered_flat_set<const ir::Function*> seen;
  const auto noteReference = [&](const Expr& expr) {
    const ir::Function* target = expr.kind == ExprKind::FunctionRef ? code_.function(expr.name) : nullptr;
    if (target && seen.insert(target).second) referencedByArity_[target->parameterCount].push_back(expr.name);
  };
  for (const auto& [name, global] : code_.globals) ir::forEachExpr(global->initialiser, noteReference);
  for (const ir::Function* function : code_.functions) {
    for (const Expr* reference : function->contents.functionRefs) noteReference(*reference);
  }
}

template <class Visit>
void SlicedProgram::forEachCallee(const Expr& call, Visit visit) const {
  const auto visitNamed = [&](Name name) {
    if (const ir::Function* callee = code_.function(name)) visit(*callee);
  };
  const auto visitAll = [&](const auto& table, const auto& key) {
    if (const auto found = table.find(key); found != table.end()) std::ranges::for_each(found->second, visitNamed);
  };
  if (call.kind == ExprKind::IndirectCall) return visitAll(referencedByArity_, call.operands.size() - 1);
  visitNamed(call.name);
  if (call.isVirtual) visitAll(overriders_, call.name);
}

bool SlicedProgram::holdsOnlyReals(ir::Type type) const {
  const ir::Record* record = type->kind == ir::TypeKind::Record ? code_.record(type->name) : nullptr;
  return record && std::ranges::all_of(record->fields, [](const ir::Field& field) {
           return ir::isFloating(ir::innermostElement(field.type));
         });
}

bool SlicedProgram::isKernel(const Entry& entry, const flow::Summary& summary) const {
  const flow::Behaviour& does = summary.effects.does;
  const ir::Type result = entry.slice->code->returnType;
  if (entry.traits.communicates || !(entry.traits.loopsLong || does.readsClock) || does.unknown || does.input ||
      does.fileControl || !summary.mayReturn || (result->kind != ir::TypeKind::Void && !ir::isFloating(result)))
    return false;
  return std::ranges::all_of(summary.effects.writes, [&](const flow::Access& write) {
    if (!write.region || write.isDeep || !summary.isKnownToCallers(write.region)) return false;
    const ir::Type type = ir::innermostElement(write.region->type);
    return ir::isFloating(type) || holdsOnlyReals(type);
  });
}

Traits SlicedProgram::resolve(const OwnTraits& own) const {
  Traits traits = own.traits;
  traits.storesIntegers |= !std::ranges::all_of(own.storedRecords, [&](ir::Type type) { return holdsOnlyReals(type); });
  return traits;
}

void SlicedProgram::findTraits() {
  std::vector<Entry*> pending;
  for (auto& [function, entry] : entries_) {
    entry.traits = resolve(entry.slice->traits);
    for (const Expr* call : function->contents.calls)
      forEachCallee(
          *call, [&, caller = &entry](const ir::Function& callee) { entries_.at(&callee).callers.push_back(caller); });
    pending.push_back(&entry);
  }
  while (!pending.empty()) {
    const Entry& callee = *pending.back();
    pending.pop_back();
    for (Entry* caller : callee.callers) {
      const Traits before = caller->traits;
      caller->traits.add(callee.traits);
      if (caller->traits != before) pending.push_back(caller);
    }
  }
}

bool SlicedProgram::isGetter(const Expr& call) const {
  const ir::Function* callee = call.isVirtual ? nullptr : code_.function(call.name);
  return callee && entries_.at(callee).isGetter;
}

Traits SlicedProgram::traitsOfCallees(const Expr& call) const {
  Traits traits;
  forEachCallee(call, [&](const ir::Function& callee) { traits.add(traitsOf(callee)); });
  return traits;
}

Traits SlicedProgram::traitsOf(const Expr& root) const {
  OwnTraits own;
  ir::forEachExpr(root, [&](const Expr& expr) {
    own.add(expr);
    if (ir::isCall(expr)) own.traits.add(traitsOfCallees(expr));
  });
  return resolve(own);
}

bool SlicedProgram::endsProgram(const std::vector<Stmt>& body) const {
  return std::ranges::any_of(body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Block || stmt.kind == StmtKind::DoWhile) return endsProgram(stmt.body);
    if (stmt.kind == StmtKind::If) return endsProgram(stmt.otherwise) && endsProgram(stmt.body);
    if (stmt.kind != StmtKind::Expression) return false;
    const Expr* expr = &ir::withoutCasts(stmt.exprs[0]);
    if (expr->kind == ExprKind::Assign) expr = &ir::withoutCasts(expr->operands[1]);
    if (expr->builtin == ir::Builtin::Exit || expr->builtin == ir::Builtin::Abort) return true;
    if (const mpi::Routine* routine = ir::routineOf(*expr))
      return routine->operation == mpi::Operation::Abort || routine->operation == mpi::Operation::Finalize;
    const ir::Function* callee = expr->kind == ExprKind::Call ? code_.function(expr->name) : nullptr;
    return callee && entries_.at(callee).endsProgram;
  });
}

void SlicedProgram::findEndings() {
  std::vector<Entry*> pending;
  for (auto& [function, entry] : entries_) pending.push_back(&entry);
  while (!pending.empty()) {
    Entry& entry = *pending.back();
    pending.pop_back();
    if (entry.endsProgram || !endsProgram(entry.slice->code->body)) continue;
    entry.endsProgram = true;
    pending.insert(pending.end(), entry.callers.begin(), entry.callers.end());
  }
}

void SlicedProgram::findEagerGlobals() {
  for (const auto& [name, global] : code_.globals) {
    const bool communicates = traitsOf(global->initialiser).communicates || traitsOf(global->destructor).communicates;
    if (communicates && !original_.functionAt(global->location)) eagerGlobals_.push_back(global);
  }
  std::ranges::sort(eagerGlobals_, {}, &ir::Global::location);
}

uint64_t SlicedProgram::surroundingsOf(const ir::Function& function) const {
  const std::atomic_ref known(entries_.at(&function).surroundings);
  if (known != 0) return known;
  uint64_t hash = 1;
  for (const LostCall& lost : lostCalls_) {
    if (lost.owner == &function || !lost.owner || lost.routine->category == mpi::Category::Datatype)
      hash = mix(hash, lost.routine->id, lost.isBroken);
  }
  for (const Expr* call : function.contents.calls) {
    forEachCallee(*call, [&](const ir::Function& callee) {
      const Entry& entry = entries_.at(&callee);
      const Traits& traits = entry.traits;
      hash += mix(callee.name.stableHash(), traits.communicates, traits.pointToPoint, traits.storesIntegers,
                  traits.loopsLong, entry.endsProgram, entry.isGetter);
    });
  }
  for (const Name name : function.contents.mentions.globals) {
    if (const ir::Global* global = code_.global(name)) hash += ir::hashOf(*global);
  }
  for (const Name name : function.contents.mentions.records) {
    if (const ir::Record* record = code_.record(name)) hash += ir::hashOf(*record);
  }
  return known = hash;
}

void SlicedProgram::hashEnvironment(Formulas formulas) {
  uint64_t hash = mix(code_.entry->name.stableHash(), hasErrors_, mayLackInit_, static_cast<uint64_t>(formulas));
  for (const LostCall& lost : lostCalls_)
    hash = mix(hash, lost.routine->id, lost.isBroken, lost.owner ? lost.owner->name.stableHash() : 0);
  for (const ir::Global* global : eagerGlobals_) hash = mix(hash, global->name.stableHash());
  // Sums, because these come in no order.
  for (const auto& [name, global] : code_.globals) hash += ir::hashOf(*global);
  for (const auto& [name, record] : code_.records) hash += ir::hashOf(*record);
  for (const auto& [arity, names] : referencedByArity_) {
    for (const Name name : names) hash += mix(arity, name.stableHash());
  }
  for (const auto& [function, entry] : entries_) {
    const Traits& traits = entry.traits;
    hash += mix(function->name.stableHash(), traits.communicates, traits.pointToPoint, traits.storesIntegers,
                traits.loopsLong, entry.endsProgram, entry.isGetter, entry.kernel ? entry.kernel->hash : 0);
  }
  environmentHash_ = hash;
}

}  // namespace mpils::ranks
