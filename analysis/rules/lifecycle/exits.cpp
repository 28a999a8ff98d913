#include "analysis/rules/lifecycle/exits.h"

#include <algorithm>
#include <set>

#include "analysis/edit/editor.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using flow::NodeId;
using ir::Expr;
using ir::Site;
using mpi::Operation;

bool isCallOf(const Expr& expr, Operation operation) {
  return ir::routineOf(expr) && ir::routineOf(expr)->operation == operation;
}

/// The MPI_Init that stands at the top level of the function, or of a helper that is called there.
Site sureInit(const flow::Facts& facts, const ir::Function& function, const Expr& expr, int depth = 0) {
  if (isCallOf(expr, Operation::Init)) return {&function, &expr};
  constexpr int deepest = 4;
  const ir::Function* callee = facts.calleeOf(expr);
  if (!callee || depth == deepest || !facts.summaryOf(*callee).does.callsMpi) return {};
  Site found;
  for (const ir::Stmt& stmt : callee->body) {
    for (const Expr& root : stmt.exprs)
      ir::forEachExpr(root,
                      [&](const Expr& part) { found = found ? found : sureInit(facts, *callee, part, depth + 1); });
  }
  return found;
}

/// All that may lead to an MPI_Finalize. Nothing if one may also run by other means, as from `atexit`.
std::optional<std::set<const ir::Function*>> finalizingFunctions(const flow::Facts& facts) {
  std::set<const ir::Function*> found;
  std::vector<const ir::Function*> open;
  for (const Site& call : facts.mpiCalls()) {
    if (isCallOf(*call.expr, Operation::Finalize)) open.push_back(call.function);
  }
  while (!open.empty()) {
    const ir::Function* function = open.back();
    open.pop_back();
    if (!found.insert(function).second || function->isMain) continue;
    if (facts.hasUnknownCallers(*function) || facts.callersOf(*function).empty()) return std::nullopt;
    for (const Site& call : facts.callersOf(*function)) open.push_back(call.function);
  }
  return found;
}

template <class MayPass>
std::vector<bool> reachedFrom(const flow::Cfg& cfg, std::vector<NodeId> open, MayPass mayPass) {
  std::vector<bool> isReached(cfg.nodes().size());
  while (!open.empty()) {
    const NodeId id = open.back();
    open.pop_back();
    if (isReached[id]) continue;
    isReached[id] = true;
    if (mayPass(id)) open.insert(open.end(), cfg[id].successors.begin(), cfg[id].successors.end());
  }
  return isReached;
}

/// The status of a return or an exit with success. One that follows a message is likely to report an error.
const Expr* quietSuccess(const flow::Facts& facts, const ir::Function& main, const flow::Node& node) {
  if (!node.stmt || node.exprs.empty() || node.kind != flow::NodeKind::Plain) return nullptr;
  const Expr& expr = node.exprs.front();
  const bool returns = node.stmt->kind == ir::StmtKind::Return && ir::literalOf(expr) == 0;
  const bool exits =
      expr.builtin == ir::Builtin::Exit && (expr.operands.empty() || ir::literalOf(expr.operands[0]) == 0);
  if (!returns && !exits) return nullptr;
  const flow::Cfg& cfg = facts.cfg(main);
  const bool complains = std::ranges::any_of(cfg.siblingsOf(*node.stmt), [&](const ir::Stmt& stmt) {
    return stmt.kind == ir::StmtKind::Expression && stmt.span.begin < node.stmt->span.begin &&
           stmt.exprs[0].builtin == ir::Builtin::Output;
  });
  return cfg.parentOf(*node.stmt) && (complains || isFortran(main.language)) ? nullptr : &expr;
}

}  // namespace

void findUnfinalizedExits(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const ir::Function* main = context.program.entry;
  const auto isFinalize = [](const mpi::Routine& routine) { return routine.operation == Operation::Finalize; };
  if (!main || main->hasErrors || ir::hasLostCall(context.program, isFinalize)) return;
  const auto finalizing = finalizingFunctions(facts);
  if (!finalizing) return;
  const flow::Cfg& cfg = facts.cfg(*main);
  Site init;
  NodeId start = flow::noNode;
  std::vector<NodeId> closing;
  ir::forEachExpr(main->body, [&](const Expr& expr) {
    const NodeId node = ir::isCall(expr) || ir::routineOf(expr) ? cfg.nodeOf(expr) : flow::noNode;
    if (node == flow::noNode) return;
    if (const Site first = init ? Site() : sureInit(facts, *main, expr)) {
      init = first;
      start = node;
    } else if (const ir::Function* callee = facts.calleeOf(expr)) {
      // Missing code may finalize, unless the program is seen to do that itself.
      if (finalizing->contains(callee) || (finalizing->empty() && facts.summaryOf(*callee).does.unknown))
        closing.push_back(node);
    } else if (isCallOf(expr, Operation::Finalize) || (ir::isCall(expr) && !expr.isSystemCall && finalizing->empty())) {
      closing.push_back(node);
    }
  });
  if (!init) return;
  const auto beforeInit = reachedFrom(cfg, {flow::Cfg::entry}, [&](NodeId id) { return id != start; });
  const auto afterClosing = reachedFrom(cfg, closing, [](NodeId) { return true; });
  const auto isOpenAt = [&](NodeId id) { return !beforeInit[id] && !afterClosing[id]; };
  if (closing.empty() && cfg.reachesExit(start) && finalizing->empty()) {
    report(found, init, Severity::Warning, "The program initialises MPI here, and never calls MPI_Finalize");
    return;
  }
  for (const NodeId id : cfg.order()) {
    const Expr* status = isOpenAt(id) ? quietSuccess(facts, *main, cfg[id]) : nullptr;
    const auto onward = status ? reachedFrom(cfg, {id}, [](NodeId) { return true; }) : std::vector<bool>();
    // A destructor may still finalize.
    if (!status || std::ranges::any_of(closing, [&](NodeId each) { return onward[each]; })) continue;
    Detection& detection = report(found, {main, status}, Severity::Warning,
                                  "The program ends here with success, but without MPI_Finalize");
    detection.partners = {init};
    detection.finding.related.push_back({context.program.locate(init), "MPI is initialised here"});
  }
}

std::vector<Fix> finalizeBeforeExit(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (detection.fault || detection.partners.empty()) return fixes;
  edit::Editor editor(context.program, *detection.site.function);
  editor.insertBefore(*context.facts.cfg(*detection.site.function).stmtOf(*detection.site.expr),
                      {editor.call(routineFor(Operation::Finalize), {})});
  offer(fixes, editor, "Insert MPI_Finalize", false);
  return fixes;
}

}  // namespace mpils::rules
