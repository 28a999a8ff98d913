#include "analysis/rules/data/lacking/causes.h"

#include <algorithm>

#include "analysis/flow/library.h"
#include "analysis/flow/origins.h"
#include "analysis/ir/accumulation.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

bool holdsData(const flow::Region* region) {
  using enum ir::TypeKind;
  const ir::TypeKind kind =
      ir::innermostElement(region->type->kind == Vector ? region->type->element : region->type)->kind;
  return !region->root->isVolatile && (kind == Bool || kind == Signed || kind == Unsigned || kind == Real ||
                                       kind == Complex || (kind == Unknown && region->isIndirect));
}

bool readsOptions(const flow::Facts& facts, const ir::Function& function, const flow::Node& node) {
  bool found = false;
  for (const ir::Expr& root : node.exprs) {
    ir::forEachExpr(root, [&](const ir::Expr& expr) {
      const bool isText = expr.type->kind == ir::TypeKind::Pointer &&
                          expr.type->element->kind == ir::TypeKind::Pointer &&
                          expr.type->element->element->kind == ir::TypeKind::Character;
      found |= expr.builtin == ir::Builtin::Argument ||
               (isText && expr.kind == ir::ExprKind::Local && expr.integer < function.parameterCount) ||
               (ir::isPlace(expr) && facts.spreadOf(function, expr).fromArguments && !ir::isInteger(expr.type) &&
                !ir::isFloating(expr.type));
    });
  }
  return found;
}

bool isConstant(const ir::Expr& writer) { return ir::isAssignment(writer) && ir::literalOf(writer.operands[1]); }

/// The read or assignment that an access belongs to. Null for one that only adjusts the value, or takes the time.
const ir::Expr* writerOf(const flow::Cfg& cfg, const ir::Expr& access) {
  for (const ir::Expr* expr = &access; expr; expr = cfg.parentOf(*expr)) {
    if (ir::isCall(*expr) || expr->builtin == ir::Builtin::Input || expr->builtin == ir::Builtin::VectorAppend)
      return expr;
    if (expr->kind == ir::ExprKind::MpiCall || expr->builtin == ir::Builtin::FileControl ||
        expr->builtin == ir::Builtin::Varying)
      return nullptr;
    if (!ir::isAssignment(*expr)) continue;
    bool takesTime = false;
    ir::forEachExpr(*expr, [&](const ir::Expr& part) { takesTime |= flow::isClock(part) || ir::routineOf(part); });
    return takesTime || ir::accumulationOf(*expr) ? nullptr : expr;
  }
  return nullptr;
}

}  // namespace

bool leavesResultOnRoot(const ir::Expr& call) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const std::optional<size_t> result = routine.indexOf(mpi::Role::RecvBuffer);
  return result && routine.parameters[*result].significance == mpi::Significance::RootOnly &&
         routine.form != mpi::Form::Persistent;
}

std::vector<const flow::Region*> addressedRegions(const flow::Facts& facts) {
  std::vector<const flow::Region*> regions;
  for (const ir::Site& call : facts.mpiCalls()) {
    if (ir::routineOf(*call.expr)->operation != mpi::Operation::GetAddress || call.expr->operands.empty()) continue;
    if (const flow::Region* region = facts.targetOf(*call.function, call.expr->operands.front()))
      regions.push_back(region);
  }
  return regions;
}

std::vector<Cause> causesIn(const flow::Facts& facts, const ir::Function& function, flow::NodeId branch,
                            size_t rootSide) {
  const flow::Cfg& cfg = facts.cfg(function);
  std::vector<flow::NodeId> block = cfg.controlledBy(branch, rootSide);
  const std::vector<flow::NodeId> others = cfg.controlledBy(branch, 1 - rootSide);
  std::erase_if(block, [&](flow::NodeId id) { return std::ranges::count(others, id) > 0 || !cfg.reachesExit(id); });
  std::ranges::sort(block, {}, [&](flow::NodeId id) { return cfg.positionOf(id); });
  const bool hasOptions =
      std::ranges::any_of(block, [&](flow::NodeId id) { return readsOptions(facts, function, cfg[id]); });
  const bool hasInput =
      std::ranges::any_of(block, [&](flow::NodeId id) { return facts.effectsOf(function, id).does.input; });
  std::vector<Cause> causes;
  boost::unordered_flat_map<const flow::Region*, size_t> known;
  for (const flow::NodeId id : block) {
    const flow::Effects& effects = facts.effectsOf(function, id);
    const bool isRead = effects.does.input || readsOptions(facts, function, cfg[id]);
    for (const flow::Access& write : effects.writes) {
      if (!write.region || flow::isNothing(write.region) || !write.expr || !holdsData(write.region)) continue;
      const ir::Expr* writer = writerOf(cfg, *write.expr);
      // What a routine that reads nothing writes is its own state, as a timer's or a log's.
      if (!writer || (ir::isCall(*writer) && !isRead && write.region->root->kind == flow::RegionKind::Global)) continue;
      // A constant beside a read is a flag that says how it went.
      const bool readsInput = hasOptions || (hasInput && !isConstant(*writer));
      const Cause cause{{&function, writer}, write.region, {&function, &cfg[branch].stmt->exprs.front()}, readsInput};
      const auto [entry, isNew] = known.try_emplace(write.region, causes.size());
      if (isNew) causes.push_back(cause);
      Cause& first = causes[entry->second];
      if (readsInput && (!first.isInput || (isRead && ir::isAssignment(*first.site.expr)))) first = cause;
    }
  }
  const bool isBroadcastAfter = std::ranges::any_of(function.contents.mpiCalls, [&](const ir::Expr* call) {
    return ir::routineOf(*call)->operation == mpi::Operation::Bcast && call->span.begin > cfg[branch].stmt->span.end;
  });
  std::erase_if(causes, [&](const Cause& cause) {
    const flow::Region& region = *cause.region;
    // What the root sends by itself lacks a receive, if anything.
    const auto sendsIt = [&](const ir::Expr* call) {
      const ir::Expr* buffer = sendsMessage(*call) ? ir::argumentOf(*call, mpi::Role::SendBuffer) : nullptr;
      return buffer && facts.targetOf(function, *buffer) == &region &&
             std::ranges::count(block, cfg.nodeOf(*call)) > 0 && std::ranges::any_of(others, [&](flow::NodeId id) {
               return facts.effectsOf(function, id).does.pointToPoint;
             });
    };
    if (std::ranges::any_of(function.contents.mpiCalls, sendsIt)) return true;
    const bool isPartOfHeap = region.isIndirect && region.kind == flow::RegionKind::Field;
    const bool mayBeSibling = isBroadcastAfter && !isConstant(*cause.site.expr);
    return !cause.isInput && (isPartOfHeap || !(mayBeSibling || leavesOthersUndefined(facts, cause)));
  });
  return causes;
}

bool isSentEarlier(const flow::Facts& facts, const Cause& cause) {
  const ir::Function& function = *cause.test.function;
  const flow::Trace writes = facts.writesBefore(function, facts.cfg(function).nodeOf(*cause.test.expr), cause.region);
  return std::ranges::any_of(writes.sites, [&](ir::Site write) {
    return std::ranges::any_of(flow::OriginIndex::of(facts).originsOf(write).known, [](const flow::Origin& origin) {
      return origin.role() == mpi::Role::Buffer || origin.role() == mpi::Role::RecvBuffer;
    });
  });
}

bool leavesOthersUndefined(const flow::Facts& facts, const Cause& cause) {
  const ir::Site start = cause.test ? cause.test : cause.site;
  const flow::Cfg& cfg = facts.cfg(*start.function);
  const flow::Region* root = cause.region->root;
  if (root->kind == flow::RegionKind::Global) {
    // C's globals start as zero, which programs rely on.
    const ir::Global* global = facts.program().global(root->owner);
    if (!global || global->initialiser.kind != ir::ExprKind::Absent || !isFortran(start.function->language))
      return false;
  }
  if (root->isParameter && !cause.region->isIndirect) return false;
  const flow::Trace writes = facts.writesBefore(*start.function, cfg.nodeOf(*start.expr), cause.region);
  return writes.isComplete && std::ranges::all_of(writes.sites, [&](ir::Site write) {
           const ir::Stmt* stmt = facts.cfg(*write.function).stmtOf(*write.expr);
           const bool isBare =
               stmt && stmt->kind == ir::StmtKind::Declare &&
               (stmt->exprs.size() < 2 || stmt->exprs[1].kind == ir::ExprKind::Absent ||
                (stmt->exprs[1].builtin == ir::Builtin::VectorCreate && stmt->exprs[1].operands.empty()));
           const bool allocates =
               stmt && stmt->kind == ir::StmtKind::Expression && stmt->exprs[0].builtin == ir::Builtin::AllocateArray;
           return isBare || allocates ||
                  (write.function == start.function && stmt && cfg.encloses(*cfg.stmtOf(*start.expr), *stmt));
         });
}

}  // namespace mpils::rules
