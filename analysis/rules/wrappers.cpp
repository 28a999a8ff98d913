#include "analysis/rules/wrappers.h"

#include <algorithm>
#include <ranges>

#include "analysis/flow/facts.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Whether every rank that enters the function comes to the call, once.
bool isUnconditional(const flow::Facts& facts, ir::Site call) {
  const flow::Cfg& cfg = facts.cfg(*call.function);
  const flow::NodeId node = cfg.nodeOf(*call.expr);
  return cfg.alwaysRuns(node) && !cfg.isInCycle(node);
}

/// As the `do … while (0)` of a macro does.
bool runsOnce(const ir::Stmt& loop) { return loop.kind == ir::StmtKind::DoWhile && literalOf(loop.exprs.front()) == 0; }

/// Whether each argument of the call is a parameter of its function, as it came.
bool onlyHandsOn(ir::Site call) {
  const ir::Function& function = *call.function;
  bool changesParameter = false;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    changesParameter |= ir::isAssignment(expr) && parameterOf(function, expr.operands.front()).has_value();
  });
  const auto withoutErrorCode = std::views::take(call.expr->operands, ir::routineOf(*call.expr)->parameters.size());
  return !changesParameter && std::ranges::all_of(withoutErrorCode, [&](const ir::Expr& operand) {
    const ir::Expr* place = ir::placeAt(operand);
    return parameterOf(function, place ? *place : operand).has_value();
  });
}

/// Whether the function could not have held what is missing.
bool leavesItToCallers(const flow::Facts& facts, ir::Site call, const ranks::Fault& fault) {
  const ir::Function& function = *call.function;
  const auto makes = [&](auto test) {
    return std::ranges::any_of(function.contents.mpiCalls,
                               [&](const ir::Expr* each) { return test(*ir::routineOf(*each)); });
  };
  const auto communicates = [&](const ir::Expr* each) {
    return each != call.expr && facts.effectsOf(function, *each).does.communicates;
  };
  bool loops = false;
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) { loops |= ir::isLoop(stmt) && !runsOnce(stmt); });
  if (loops || std::ranges::any_of(function.contents.calls, communicates)) return false;
  switch (fault.rule) {
    case RuleId::SkippedCollective:
    case RuleId::CollectiveOrderMismatch: return std::ranges::none_of(function.contents.mpiCalls, communicates);
    case RuleId::MissingReceive: return !makes([](const mpi::Routine& routine) { return routine.has(Role::Source); });
    case RuleId::MissingSend: return !makes([](const mpi::Routine& routine) { return routine.has(Role::Destination); });
    case RuleId::MissingWait:
    case RuleId::OverwrittenRequest: {
      const ir::Expr* request = requestArgumentOf(*call.expr);
      const flow::Region* store = request ? facts.targetOf(function, *request) : nullptr;
      const auto sharesRequest = [&](const ir::Expr* each) {
        return each != call.expr && requestArgumentOf(*each) && ir::isSameExpr(*requestArgumentOf(*each), *request);
      };
      return store && (store->isIndirect || flow::isGlobal(store)) &&
             std::ranges::none_of(function.contents.mpiCalls, sharesRequest) &&
             !makes([](const mpi::Routine& routine) { return routine.category == mpi::Category::Request; });
    }
    case RuleId::PendingBufferAccess: {
      // The operation is an earlier call's, if it starts no sooner in the text.
      const ir::Site start = fault.parties.back().site;
      return start.function == &function && start.expr->span.end > call.expr->span.begin &&
             !makes([](const mpi::Routine& routine) { return routine.category == mpi::Category::Request; });
    }
    default: return ruleOf(fault.rule).family == Family::Argument && ir::routineOf(*call.expr) && onlyHandsOn(call);
  }
}

}  // namespace

ir::Site placeOfBlame(const flow::Facts& facts, const ranks::Fault& fault) {
  const ranks::Party& blamed = fault.parties.front();
  ir::Site site = blamed.site;
  for (const ir::Site& caller : std::views::reverse(blamed.callers)) {
    if (!site || !isUnconditional(facts, site) || !leavesItToCallers(facts, site, fault) ||
        facts.program().locate(*caller.function).end == 0)
      break;
    site = caller;
  }
  return site;
}

}  // namespace mpils::rules
