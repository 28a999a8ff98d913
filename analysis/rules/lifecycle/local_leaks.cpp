#include "analysis/rules/lifecycle/local_leaks.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/flow/origins.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Site;
using mpi::Role;

enum class Fate : uint8_t { OnlyBuiltOn, Used, KeptOrFreed };

Fate fateOf(const flow::Facts& facts, const ir::Function& function, const ir::Expr& variable) {
  const flow::Cfg& cfg = facts.cfg(function);
  Fate fate = Fate::OnlyBuiltOn;
  ir::forEachExpr(function.body, [&](const ir::Expr& use) {
    if (use.kind != ir::ExprKind::Local || use.integer != variable.integer) return;
    const ir::Stmt* stmt = cfg.stmtOf(use);
    const ir::Expr* parent = cfg.parentOf(use);
    const bool isSet = parent ? ir::isAssignment(*parent) && &use == parent->operands.data()
                              : stmt && stmt->kind == ir::StmtKind::Declare && &use == stmt->exprs.data();
    if (isSet || (parent && ir::compare(parent->op, 0, 0))) return;
    const flow::ArgumentUse argument = flow::argumentUseOf(facts, {&function, &use});
    const mpi::Routine* routine = argument && argument.parameter ? ir::routineOf(*argument.call.expr) : nullptr;
    const bool isLent =
        routine && routine->operation != mpi::Operation::ConvertHandle &&
        (argument.parameter->direction != mpi::Direction::InOut || routine->operation == mpi::Operation::TypeCommit);
    fate = std::max(fate, !isLent                                      ? Fate::KeptOrFreed
                          : ir::buffersOf(*argument.call.expr).empty() ? Fate::OnlyBuiltOn
                                                                       : Fate::Used);
  });
  return fate;
}

/// Whether a loop leads to the call every time round, and not just once for a first use.
bool isRepeated(const flow::Facts& facts, Site call, std::set<const ir::Function*>& seen) {
  const flow::Cfg& cfg = facts.cfg(*call.function);
  const ir::Stmt* stmt = cfg.stmtOf(*call.expr);
  for (const ir::Stmt* outer = stmt; outer; outer = cfg.parentOf(*outer)) {
    const auto counted = ir::isLoop(*outer) ? cfg.countedLoop(*outer) : std::nullopt;
    const bool isBounded = counted && Values(facts).iterationsOf(*call.function, *counted);
    if (ir::isLoop(*outer) && cfg.isInCycle(cfg.nodeOf(*call.expr)) && !isBounded) return true;
    if (outer != stmt && outer->kind == ir::StmtKind::If) return false;
  }
  return stmt && seen.insert(call.function).second &&
         std::ranges::any_of(facts.callersOf(*call.function),
                             [&](Site caller) { return isRepeated(facts, caller, seen); });
}

}  // namespace

void findLocalLeaks(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const bool areRunsWhole = !context.runs.finishedRankCounts.empty() && context.runs.notes.empty();
  for (const Site& call : facts.mpiCalls()) {
    const ir::Function& function = *call.function;
    for (const Role role : {Role::NewType, Role::NewComm, Role::NewGroup, Role::NewOp}) {
      const ir::Expr* address = ir::argumentOf(*call.expr, role);
      const ir::Expr* variable = address ? ir::placeAt(*address) : nullptr;
      if (!variable || variable->kind != ir::ExprKind::Local ||
          (areRunsWhole && context.runs.reached.contains(call.expr)) ||
          ir::routineOf(*call.expr)->operation == mpi::Operation::Other ||
          ir::routineOf(*call.expr)->operation == mpi::Operation::Spawn || !ir::isIntact(context.program, function))
        continue;
      const Fate fate = fateOf(facts, function, *variable);
      // A library's routine that moves data is there to be called often.
      const bool isService = fate == Fate::Used && !context.program.entry && facts.callersOf(function).empty();
      std::set<const ir::Function*> seen;
      if (fate == Fate::KeptOrFreed || (!isService && !isRepeated(facts, call, seen))) continue;
      const std::string kind =
          nameOf(ir::routineOf(*call.expr)->parameters[address - call.expr->operands.data()].handle);
      const std::string message =
          "Nothing frees or keeps the " + kind + " `" + nameOf(context.program, function, *variable) + "`";
      const auto earlier =
          std::ranges::find(found, &function, [](const Detection& each) { return each.site.function; });
      if (earlier != found.end()) {
        earlier->finding.related.push_back({context.program.locate(call), "this " + kind + " is lost too"});
      } else {
        report(found, call, Severity::Warning, message + ", so one is lost each time this runs");
      }
    }
  }
}

}  // namespace mpils::rules
