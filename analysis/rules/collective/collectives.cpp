#include "analysis/rules/collective/collectives.h"

#include <algorithm>

#include "analysis/flow/names.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using flow::NodeId;
using ir::Expr;
using ir::Site;

template <class Test>
bool anyExprAt(const flow::Cfg& cfg, NodeId node, Test test) {
  bool found = false;
  for (const Expr& root : cfg[node].exprs)
    ir::forEachExpr(root, [&](const Expr& expr) { found = found || test(expr); });
  return found;
}

/// Whether the branch tests a flag or an optional argument, and so is no check for errors.
bool isChosenByCaller(const ir::Function& function, const flow::Node& branch) {
  const Expr* test = branch.exprs.empty() ? nullptr : &ir::withoutCasts(branch.exprs.front());
  if (test && test->op == ir::Op::Not) test = &ir::withoutCasts(test->operands.front());
  bool asksPresence = false;
  if (test)
    ir::forEachExpr(*test, [&](const Expr& part) {
      asksPresence |= part.kind == ir::ExprKind::Local && function.locals[part.integer].isOptional;
    });
  return asksPresence || (test && parameterOf(function, *test));
}

}  // namespace

bool needsAllMembers(const Expr& call) {
  using enum mpi::Operation;
  const mpi::Routine* routine = ir::routineOf(call);
  if (!routine || !routine->isCollective) return false;
  const mpi::Operation operation = routine->operation;
  return operation != Init && operation != Finalize && operation != CommFree && operation != CommCreateGroup;
}

bool isErrorReport(const flow::Facts& facts, Site call) {
  const flow::Cfg& cfg = facts.cfg(*call.function);
  const ir::Stmt* stmt = ir::isCall(*call.expr) ? cfg.stmtOf(*call.expr) : nullptr;
  bool hasMessage = false;
  ir::forEachExpr(*call.expr, [&](const Expr& part) {
    hasMessage |= part.kind == ir::ExprKind::String && part.name.str().find(' ') != std::string::npos;
  });
  return hasMessage && stmt && cfg.reachesExit(cfg.nodeOf(*stmt)) && stmt != &cfg.siblingsOf(*stmt).back() &&
         std::next(stmt)->kind == ir::StmtKind::Return;
}

Site outermost(const flow::Facts& facts, const CallPath& path, Site argument) {
  for (size_t level = path.size() - 1; argument && level-- > 0;) {
    const auto holder = flow::holderOf(argument.function, *argument.expr);
    if (!holder || !holder->isParameter() || path[level].expr->kind == ir::ExprKind::IndirectCall) break;
    const flow::OriginIndex& origins = flow::OriginIndex::of(facts);
    const auto changes = [&](const flow::Write* write) { return !origins.originsOf(*write).known.empty(); };
    const Expr* given = flow::Names::argumentFor(*path[level].expr, holder->index);
    if (!given || std::ranges::any_of(origins.writesTo(*holder), changes)) break;
    argument = {path[level].function, given};
  }
  return argument;
}

Collectives::Collectives(const flow::Facts& facts, EvidenceFinder& evidence)
    : facts_(facts), origins_(flow::OriginIndex::of(facts)), evidence_(evidence) {
  std::vector<const ir::Function*> open;
  for (const Site& call : facts.mpiCalls()) {
    if (needsAllMembers(*call.expr)) open.push_back(call.function);
  }
  if (open.empty()) return;
  boost::unordered_flat_map<const ir::Function*, std::vector<const ir::Function*>> indirectCallers;
  for (const ir::Function* function : facts.program().functions) {
    for (const Expr* call : function->contents.calls) {
      if (!call->isVirtual && call->kind != ir::ExprKind::IndirectCall) continue;
      for (const ir::Function* callee : origins_.calleesOf({function, call}))
        indirectCallers[callee].push_back(function);
    }
  }
  while (!open.empty()) {
    const ir::Function* function = open.back();
    open.pop_back();
    if (!collecting_.insert(function).second) continue;
    for (const Site& call : facts.callersOf(*function)) open.push_back(call.function);
    if (const auto found = indirectCallers.find(function); found != indirectCallers.end())
      open.insert(open.end(), found->second.begin(), found->second.end());
  }
}

bool Collectives::mayBeAt(const ir::Function& function, NodeId node) const {
  return anyExprAt(facts_.cfg(function), node, [&](const Expr& expr) {
    if (!ir::isCall(expr)) return needsAllMembers(expr);
    return std::ranges::any_of(origins_.calleesOf({&function, &expr}),
                               [&](const ir::Function* callee) { return mayBeIn(*callee); });
  });
}

bool Collectives::isHiddenAt(const ir::Function& function, NodeId node) const {
  const flow::Cfg& cfg = facts_.cfg(function);
  return (cfg[node].stmt && cfg[node].stmt->kind == ir::StmtKind::Opaque) ||
         anyExprAt(cfg, node, [&](const Expr& expr) {
           return ir::isCall(expr) && !expr.isSystemCall && origins_.calleesOf({&function, &expr}).empty();
         });
}

CallPath Collectives::surelyAt(const ir::Function& function, NodeId node) {
  CallPath path;
  anyExprAt(facts_.cfg(function), node, [&](const Expr& expr) {
    const Site site{&function, &expr};
    const auto callees = ir::isCall(expr) ? origins_.calleesOf(site) : std::vector<const ir::Function*>();
    const auto hasOne = [&](const ir::Function* callee) { return mayBeIn(*callee) && !surelyIn(*callee).empty(); };
    if (!callees.empty() && std::ranges::all_of(callees, hasOne)) path = surelyIn(*callees.front());
    if (!path.empty() || needsAllMembers(expr)) path.insert(path.begin(), site);
    return !path.empty();
  });
  return path;
}

const CallPath& Collectives::surelyIn(const ir::Function& function) {
  const auto [entry, isNew] = sure_.try_emplace(&function);
  CallPath& path = entry->second;
  if (isNew) path = surelyBetween(function, flow::Cfg::entry, flow::Cfg::exit);
  return path;
}

/// A run with one rank needs no collective, and the return of an error says nothing of the calls that succeed.
bool Collectives::isExcused(const ir::Function& function, NodeId branch, size_t side) {
  const flow::Node& node = facts_.cfg(function)[branch];
  if (node.kind != flow::NodeKind::Branch || node.stmt->kind != ir::StmtKind::If) return false;
  if (evidence_.divisionAt(function, branch).isAlone.at(side)) return true;
  const std::vector<ir::Stmt>& arm = side == 0 ? node.stmt->body : node.stmt->otherwise;
  if (arm.empty() || arm.back().kind != ir::StmtKind::Return) return false;
  if (!arm.back().exprs.empty() && ir::literalOf(arm.back().exprs.front()).value_or(0) != 0) return true;
  return !anyExprAt(facts_.cfg(function), branch, [&](const Expr& expr) {
    const auto holder = ir::isPlace(expr) || ir::isCall(expr) ? flow::holderOf(&function, expr) : std::nullopt;
    const auto isErrorCode = [](const flow::Write* write) {
      return write->kind == flow::Write::Kind::Passed ||
             (write->value &&
              (ir::isCall(*write->value) || ir::routineOf(*write->value) || ir::literalOf(*write->value) == 0));
    };
    if (!holder) return false;
    const std::vector<const flow::Write*> writes = origins_.writesTo(*holder);
    return !holder->function || holder->isParameter() || !std::ranges::all_of(writes, isErrorCode);
  });
}

CallPath Collectives::surelyBetween(const ir::Function& function, NodeId from, NodeId to) {
  const flow::Cfg& cfg = facts_.cfg(function);
  CallPath first;
  std::vector<bool> isSeen(cfg.nodes().size());
  for (std::vector<NodeId> open{from}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    if (id == to || id == flow::Cfg::exit || (cfg[id].stmt && cfg[id].stmt->kind == ir::StmtKind::Opaque)) return {};
    if (isSeen[id]) continue;
    isSeen[id] = true;
    const std::vector<NodeId>& successors = cfg[id].successors;
    if (CallPath path = surelyAt(function, id); !path.empty()) {
      if (first.empty()) first = std::move(path);
      continue;
    }
    if (successors.empty()) return {};
    for (size_t side = successors.size(); side-- > 0;) {
      const bool aborts =
          cfg.reachesExit(id) && !cfg.reachesExit(successors[side]) && !isChosenByCaller(function, cfg[id]);
      if (!aborts && !isExcused(function, id, side)) open.push_back(successors[side]);
    }
  }
  return first;
}

void Collectives::addCallees(Site call, std::set<const ir::Function*>& callees) const {
  for (const ir::Function* callee : origins_.calleesOf(call)) {
    if (!mayBeIn(*callee) || !callees.insert(callee).second) continue;
    for (const Expr* inner : callee->contents.calls) addCallees({callee, inner}, callees);
  }
}

void Collectives::addCallees(const ir::Function& function, NodeId node, std::set<const ir::Function*>& callees) const {
  anyExprAt(facts_.cfg(function), node, [&](const Expr& expr) {
    if (ir::isCall(expr)) addCallees({&function, &expr}, callees);
    return false;
  });
}

}  // namespace mpils::rules
