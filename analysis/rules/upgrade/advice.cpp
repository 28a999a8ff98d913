#include "analysis/rules/upgrade/advice.h"

#include <algorithm>
#include <utility>

#include "analysis/rules/support/values.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {
namespace {

constexpr int64_t longLoop = 1000;
constexpr int64_t mostWork = 1'000'000;

int64_t tripsOf(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  const auto loop = ir::plainLoop(stmt);
  if (!loop) return longLoop;
  const auto first = facts.linearOf(function, *loop->first), limit = facts.linearOf(function, *loop->limit);
  const auto distance = flow::distance(first, limit);
  return distance ? std::clamp<int64_t>(*distance + loop->includesLimit(), 0, mostWork) : longLoop;
}

int64_t workOfBody(const flow::Facts& facts, const ir::Function& function, const edit::Body& body, int depth);

int64_t workOfStmt(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt, int depth) {
  if (const auto loop = ir::plainLoop(stmt))
    return std::min(mostWork, tripsOf(facts, function, stmt) * workOfBody(facts, function, loop->loop->body, depth));
  int64_t work = 1;
  constexpr int maxCallees = 2;
  for (const ir::Expr& root : stmt.exprs) {
    ir::forEachExpr(root, [&](const ir::Expr& expr) {
      const ir::Function* callee =
          expr.kind == ir::ExprKind::Call && depth < maxCallees ? facts.calleeOf(expr) : nullptr;
      if (callee) work += workOfBody(facts, *callee, callee->body, depth + 1);
      if (expr.kind == ir::ExprKind::Binary && expr.type->kind == ir::TypeKind::Array)
        work += expr.type->size > 0 ? expr.type->size / std::max<int64_t>(expr.type->element->size, 1) : longLoop;
    });
  }
  const int64_t inner =
      std::max(workOfBody(facts, function, stmt.body, depth), workOfBody(facts, function, stmt.otherwise, depth));
  return std::min(mostWork, work + inner * (ir::isLoop(stmt) && !stmt.fromMacro ? longLoop : 1));
}

int64_t workOfBody(const flow::Facts& facts, const ir::Function& function, const edit::Body& body, int depth) {
  int64_t work = 0;
  for (auto stmt = body.begin(); stmt != body.end() && work < mostWork; ++stmt)
    work += workOfStmt(facts, function, *stmt, depth);
  return work;
}

}  // namespace

void forEachBodyWithMpi(const Context& context,
                        const std::function<void(const ir::Function&, const edit::Body&)>& visit) {
  // Advice on a program that is broken would only distract.
  if (!context.runs.faults.empty()) return;
  const ir::Function* previous = nullptr;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    if (std::exchange(previous, call.function) == call.function || call.function->hasErrors) continue;
    visit(*call.function, call.function->body);
    ir::forEachStmt(call.function->body, [&](const ir::Stmt& stmt) {
      visit(*call.function, stmt.body);
      visit(*call.function, stmt.otherwise);
    });
  }
}

bool isMadeByAllHere(const Context& context, const ir::Site& call) {
  bool isMet = false;
  for (const ranks::Meeting& meeting : context.runs.meetings) {
    const auto here = std::ranges::count(meeting.sites, call);
    if (here > 0 && here < std::ssize(meeting.sites)) return false;
    isMet |= here > 1;
  }
  const flow::GuardKind guard = context.facts.guardOf(call).kind;
  return guard == flow::GuardKind::AllRanks ||
         (guard == flow::GuardKind::Unknown && isMet && context.runs.notes.empty());
}

bool isExactReduction(const ir::Expr& call) {
  const ir::Expr *op = ir::argumentOf(call, mpi::Role::Op), *type = ir::argumentOf(call, mpi::Role::Datatype);
  if (!op) return true;
  const mpi::Constant *reduction = ir::constantOf(*op), *datatype = type ? ir::constantOf(*type) : nullptr;
  if (!reduction) return false;
  return (reduction->reduction != mpi::Reduction::Sum && reduction->reduction != mpi::Reduction::Prod) ||
         (datatype && (datatype->elementClass == mpi::ElementClass::Signed ||
                       datatype->elementClass == mpi::ElementClass::Unsigned));
}

int mpiVersionFor(const Detection& hint) {
  const RuleId rule = hint.finding.rule;
  if (rule == RuleId::NeighborhoodCollective) return routineFor(mpi::Operation::NeighborAlltoall).sinceVersion;
  if (rule != RuleId::PersistentRequests && rule != RuleId::NonblockingOverlap) return 0;
  const mpi::Form form = rule == RuleId::PersistentRequests ? mpi::Form::Persistent : mpi::Form::Nonblocking;
  std::vector<ir::Site> calls = hint.partners;
  calls.push_back(hint.site);
  int version = 0;
  for (const ir::Site& call : calls) {
    const mpi::Routine* routine = ir::routineOf(*call.expr);
    if (routine && routine->category == mpi::Category::Collective && routine->sibling(form))
      version = std::max<int>(version, routine->sibling(form)->sinceVersion);
  }
  return version;
}

int64_t workOf(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  return workOfStmt(facts, function, stmt, 0);
}

bool isReadAfter(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt,
                 const flow::Region* variable) {
  if (!variable || variable->kind != flow::RegionKind::Local) return true;
  const flow::Cfg& cfg = facts.cfg(function);
  for (flow::NodeId id = 0; id < cfg.nodes().size(); ++id) {
    if (!cfg[id].stmt || !cfg.encloses(stmt, *cfg[id].stmt) ||
        !facts.mayWrite(facts.effectsOf(function, id), {variable}))
      continue;
    const flow::Trace reads = facts.readsAfter(function, id, variable);
    const auto isOutside = [&](const ir::Site& read) {
      const ir::Stmt* reader = read.function == &function ? cfg.stmtOf(*read.expr) : nullptr;
      return !reader || !cfg.encloses(stmt, *reader);
    };
    if (!reads.isComplete || std::ranges::any_of(reads.sites, isOutside)) return true;
  }
  return false;
}

}  // namespace mpils::rules
