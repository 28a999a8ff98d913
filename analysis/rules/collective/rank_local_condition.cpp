#include <algorithm>
#include <set>

#include "analysis/flow/calls.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/mpi/plans.h"
#include "analysis/rules/collective/fixes.h"
#include "analysis/rules/collective/partings.h"
#include "analysis/rules/data/hidden_cause.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/rule.h"
#include "analysis/rules/support/offer.h"

namespace mpils::rules {
namespace {

using flow::NodeId;
using ir::Expr;
using ir::Site;
using mpi::Role;

constexpr int maxCalleeDepth = 6;

bool areAllPlansOfWorld(const flow::Facts& facts) {
  bool isAny = false;
  for (const Site& call : facts.mpiCalls()) {
    if (!mpi::createsPlan(mpi::planStepOf(*ir::routineOf(*call.expr)))) continue;
    if (!flow::identityOf(facts, call, Role::Comm).isWorld()) return false;
    isAny = true;
  }
  return isAny;
}

/// A blocking collective that the node makes, itself or through helpers, over all the ranks that `spread` differs on.
Site collectiveAt(const flow::Facts& facts, const ir::Function& function, NodeId id, const flow::Spread& spread,
                  std::set<const ir::Function*>& seen, int depth = 0) {
  const flow::Cfg& cfg = facts.cfg(function);
  Site found;
  if (!facts.effectsOf(function, id).does.collective || !cfg.reachesExit(id)) return found;
  for (const Expr& root : cfg[id].exprs) {
    ir::forEachExpr(root, [&](const Expr& expr) {
      const mpi::Routine* routine = ir::routineOf(expr);
      if (!found && routine && routine->category == mpi::Category::Collective) {
        const flow::Identity comm = flow::identityOf(facts, {&function, &expr}, Role::Comm);
        if (comm.isWorld() || (comm.isKnown() && comm == spread.comm)) found = {&function, &expr};
      }
      if (!found && routine && mpi::movesValues(mpi::planStepOf(*routine)) && areAllPlansOfWorld(facts))
        found = {&function, &expr};
      const ir::Function* callee = facts.calleeOf(expr);
      if (found || !callee || depth == maxCalleeDepth || isErrorReport(facts, {&function, &expr}) ||
          !seen.insert(callee).second)
        return;
      // Only what the helper always does: it may have an argument that turns the collective off.
      const flow::Cfg& inner = facts.cfg(*callee);
      for (NodeId each = flow::Cfg::entry; !found && each != flow::noNode; each = inner[each].postDominator) {
        found = collectiveAt(facts, *callee, each, spread, seen, depth + 1);
      }
    });
  }
  return found;
}

/// The variable in the test that differs because real numbers do, or null.
const Expr* realOperandOf(const flow::Facts& facts, const ir::Function& function, const Expr& test) {
  const Expr* found = nullptr;
  ir::forEachExpr(test, [&](const Expr& expr) {
    if (!found && ir::isPlace(expr) && expr.type->kind == ir::TypeKind::Real &&
        facts.spreadOf(function, expr).differs())
      found = &expr;
  });
  return found;
}

std::optional<Detection> checkBranch(const Context& context, const ir::Function& function, NodeId id) {
  const flow::Facts& facts = context.facts;
  const flow::Cfg& cfg = facts.cfg(function);
  const flow::Node& node = cfg[id];
  if (node.kind != flow::NodeKind::Branch || node.exprs.empty() || node.stmt->kind == ir::StmtKind::Switch) return {};
  const Expr& test = node.exprs.front();
  const flow::Spread spread = facts.spreadOf(function, test);
  if (!spread.differs() || !spread.fromData || spread.isLacking || spread.meaning != flow::Meaning::None) return {};

  std::array<Site, 2> collectives;
  std::array<bool, 2> communicates{};
  for (size_t side = 0; side < 2; ++side) {
    std::set<const ir::Function*> seen;
    for (const NodeId each : cfg.controlledBy(id, side)) {
      communicates[side] |= facts.effectsOf(function, each).does.collective;
      if (!collectives[side]) collectives[side] = collectiveAt(facts, function, each, spread, seen);
    }
  }
  const Site collective = collectives[communicates[1]];
  if (communicates[0] == communicates[1] || !collective || !cfg.reachesExit(node.successors[!communicates[1]]))
    return {};

  const Expr* operand = realOperandOf(facts, function, test);
  const std::string subject =
      spread.fromClock ? "Each rank reads its own clock"
      : operand        ? "'" + flow::describe(facts.regionOf(function, *operand)) + "' differs from rank to rank"
                       : "This test depends on each rank's own data";
  const Site site{&function, &test};
  return Detection{
      {.severity = Severity::Warning,
       .message =
           subject + ", so some ranks may go on to the " + std::string(ir::routineOf(*collective.expr)->name) + " on " +
           ir::describeLine(context.program, context.program.locate(collective), context.program.locate(site).path) +
           " and wait for others that don't",
       .related = {{context.program.locate(collective), "every rank has to call this"}}},
      site,
      {collective}};
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const ir::Function* function : context.program.functions) {
    if (!context.facts.summaryOf(*function).does.collective) continue;
    for (const NodeId id : context.facts.cfg(*function).order()) {
      std::optional<Detection> detection = checkBranch(context, *function, id);
      if (!detection) continue;
      // Once ranks part, their counters differ too. The test of the data itself is the cause.
      const auto known =
          std::ranges::find_if(found, [&](const Detection& each) { return each.site.function == function; });
      if (known == found.end()) {
        found.push_back(std::move(*detection));
      } else if (!realOperandOf(context.facts, *known->site.function, *known->site.expr) &&
                 realOperandOf(context.facts, *detection->site.function, *detection->site.expr)) {
        *known = std::move(*detection);
      }
    }
  }
  reportPartings(context, false, found);
}

/// The variable into which an MPI_Allreduce just before the test has combined `operand`.
const Expr* reducedTwinOf(const flow::Facts& facts, const ir::Function& function, const Expr& operand) {
  for (const Site& site : facts.mpiCalls()) {
    if (site.function != &function || ir::routineOf(*site.expr)->operation != mpi::Operation::Allreduce) continue;
    const Expr* input = ir::argumentOf(*site.expr, Role::SendBuffer);
    const Expr* output = ir::argumentOf(*site.expr, Role::RecvBuffer);
    if (!input || !output || ir::withoutCasts(*input).kind != ir::ExprKind::AddressOf) continue;
    const Expr& result = ir::withoutCasts(*output);
    if (result.kind == ir::ExprKind::AddressOf && ir::isSameExpr(ir::withoutCasts(*input).operands[0], operand))
      return &result.operands[0];
  }
  return nullptr;
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const flow::Facts& facts = context.facts;
  const ir::Function& function = *detection.site.function;
  const Expr* operand = realOperandOf(facts, function, *detection.site.expr);
  if (!operand || operand->kind == ir::ExprKind::Index) return fixes;
  edit::Editor editor(context.program, function);
  if (const Expr* twin = reducedTwinOf(facts, function, *operand)) {
    editor.replaceExpr(*operand, editor.text(*twin));
    offer(fixes, editor, "Test '" + editor.text(*twin) + "', which is the same on all ranks", false);
    return fixes;
  }
  const flow::Spread spread = facts.spreadOf(function, *operand);
  const ir::Stmt& branch = *facts.cfg(function).stmtOf(*operand);
  const edit::Snippet call =
      reduceInPlace(facts, editor, *operand, spread.kind == flow::SpreadKind::Partial ? spread.reduction : ir::Op::Max,
                    flow::identityOf(facts, detection.partners.front(), Role::Comm));
  ir::isLoop(branch) ? editor.append(branch.body, {call}) : editor.insertBefore(branch, {call});
  offer(fixes, editor, "Combine '" + editor.text(*operand) + "' over the ranks first", false);
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::RankLocalCondition,
    .family = Family::Collective,
    .what = "Whether a rank reaches a collective depends on its own data or clock, as with a local convergence test.",
    .why = "Ranks that decide differently leave the others waiting for ever.",
    .example =
        "for (;;) {\n  double mine = sweep(u, rank);\n  MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_MAX, comm);\n"
        "  if (mine < tolerance) break;\n}",
    .remedy = "Test a value that has been reduced over all ranks. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::vector<Fix> agreeOnHiddenCondition(const Context& context, const Detection& detection) {
  return fixHiddenCause<check, propose>(context, detection);
}

}  // namespace mpils::rules
