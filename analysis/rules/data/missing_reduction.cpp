#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {
namespace {

using flow::Spread;
using ir::Expr;
using ir::Site;
using mpi::Operation;
using mpi::Role;

/// The variable that an accumulation, or a SUM of an array, is stored in.
Site accumulatorOf(const flow::Facts& facts, Site accumulation) {
  const flow::Cfg& cfg = facts.cfg(*accumulation.function);
  for (const Expr* expr = accumulation.expr; expr; expr = cfg.parentOf(*expr)) {
    const bool assigns = expr->kind == ir::ExprKind::Assign || expr->kind == ir::ExprKind::PostAssign;
    if (assigns) return {accumulation.function, &expr->operands[0]};
  }
  return {};
}

bool isReduction(const Expr& call) {
  const Operation operation = ir::routineOf(call)->operation;
  return operation == Operation::Reduce || operation == Operation::Allreduce;
}

bool isResultUnread(const flow::Facts& facts, Site call) {
  const Expr* result = flow::resultBufferOf(*call.expr);
  const flow::NodeId node = facts.cfg(*call.function).nodeOf(*call.expr);
  return isReduction(*call.expr) && result &&
         !facts.isLiveAfter(*call.function, node, facts.targetOf(*call.function, *result));
}

/// Whether any call could bring one rank's work to another.
bool collectsAnything(const flow::Facts& facts) {
  return std::ranges::any_of(facts.mpiCalls(), [&](Site site) {
    const Operation operation = ir::routineOf(*site.expr)->operation;
    const bool handsOut = operation == Operation::Scatter || operation == Operation::Scatterv ||
                          (operation == Operation::Bcast && flow::identityOf(facts, *site.expr, Role::Root).number());
    return !handsOut && (ir::argumentOf(*site.expr, Role::SendBuffer) || ir::argumentOf(*site.expr, Role::Buffer));
  });
}

bool mentionsRank(const flow::Facts& facts, const Expr& output) {
  return std::ranges::any_of(output.operands,
                             [&](const Expr& each) { return facts.spreadOf(each).meaning == flow::Meaning::Rank; });
}

std::string nounFor(ir::Op reduction) {
  if (reduction == ir::Op::Multiply) return "product";
  return reduction == ir::Op::Max ? "maximum" : reduction == ir::Op::Min ? "minimum" : "sum";
}

void checkValue(const Context& context, Site value, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const Spread spread = facts.spreadOf(*value.expr);
  if (spread.kind != flow::SpreadKind::Partial || !spread.since || spread.fromClock) return;
  if (std::ranges::any_of(found, [&](const Detection& each) { return each.partners.front() == spread.since; })) return;
  const flow::Guard guard = facts.guardOf(value);
  if (guard.kind != flow::GuardKind::OneRank || !guard.rank.isKnown()) return;

  const Site accumulator = accumulatorOf(facts, spread.since);
  std::vector<Site> calls = accumulator ? facts.callsFedBy(accumulator) : std::vector<Site>();
  const bool isDiscarded = calls.size() == 1 && isResultUnread(facts, calls.front());
  if (!isDiscarded && (!calls.empty() || (collectsAnything(facts) && !(spread.fromSize && spread.fromData)))) return;
  if (accumulator) {
    const flow::NodeId node = facts.cfg(*accumulator.function).nodeOf(*accumulator.expr);
    if (!facts.readsAfter(*accumulator.function, node, facts.regionOf(*accumulator.function, *accumulator.expr))
             .isComplete)
      return;
  }
  const Name path = value.location().path;
  std::string message = "This prints only " + flow::describeRank(guard.rank) + "'s share of the " +
                        nounFor(spread.reduction) + " on " +
                        ir::describeLine(context.program, spread.since.location(), path) + ": ";
  message += isDiscarded ? "the total from the " + std::string(ir::routineOf(*calls.front().expr)->name) + " on " +
                               ir::describeLine(context.program, calls.front().location(), path) + " is never used"
                         : "no reduction combines it with the other ranks' shares";
  calls.insert(calls.begin(), spread.since);
  found.push_back({{.severity = Severity::Warning,
                    .message = std::move(message),
                    .related = {{spread.since.location(), "each rank works out its own share here"}}},
                   value,
                   std::move(calls)});
}

void check(const Context& context, std::vector<Detection>& found) {
  if (flow::mayHaveLostData(context.program) || context.facts.mpiCalls().empty()) return;
  for (const ir::Function* function : context.program.functions) {
    if (!context.facts.summaryOf(*function).does.output) continue;
    ir::forEachExpr(function->body, [&](const Expr& expr) {
      if (expr.builtin != ir::Builtin::Output || mentionsRank(context.facts, expr)) return;
      for (const Expr& operand : expr.operands) checkValue(context, {function, &operand}, found);
    });
  }
}

/// The outermost statement that only builds the share up: the loops around the accumulation.
const ir::Stmt& finishedAfter(const flow::Facts& facts, Site accumulator) {
  const ir::Function& function = *accumulator.function;
  const flow::Cfg& cfg = facts.cfg(function);
  const flow::Region* region = facts.regionOf(function, *accumulator.expr);
  const ir::Stmt* own = cfg.stmtOf(*accumulator.expr);
  const ir::Stmt* last = own;
  for (const ir::Stmt* loop = cfg.loopAround(*own); loop; loop = cfg.loopAround(*loop)) {
    const flow::Effects effects = facts.effectsOf(function, *loop);
    const auto isElsewhere = [&](const flow::Access& access) {
      return access.region == region && access.expr && cfg.stmtOf(*access.expr) != own;
    };
    if (std::ranges::any_of(effects.reads, isElsewhere) || std::ranges::any_of(effects.writes, isElsewhere)) break;
    last = &rewrite::writtenLoop(*rewrite::Cursor::of(function, *loop));
  }
  return *last;
}

void useTotal(const Context& context, const Detection& detection, std::vector<Fix>& fixes) {
  const Site call = detection.partners.back();
  const Expr& share = ir::withoutCasts(*ir::argumentOf(*call.expr, Role::SendBuffer));
  const Expr& total = ir::withoutCasts(*flow::resultBufferOf(*call.expr));
  if (call.function != detection.site.function || share.kind != ir::ExprKind::AddressOf ||
      total.kind != ir::ExprKind::AddressOf)
    return;
  rewrite::Editor editor(context.program, *call.function);
  const std::string name = editor.text(total.operands[0]);
  ir::forEachExpr(*detection.site.expr, [&](const Expr& expr) {
    if (rewrite::sameExpr(expr, share.operands[0])) editor.replaceExpr(expr, name);
  });
  offer(fixes, editor, "Use '" + name + "'", false);
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (detection.partners.size() > 1) {
    useTotal(context, detection, fixes);
    return fixes;
  }
  const flow::Facts& facts = context.facts;
  const Site accumulator = accumulatorOf(facts, detection.partners.front());
  if (!accumulator) return fixes;
  const ir::Stmt& last = finishedAfter(facts, accumulator);
  if (facts.guardOf(*accumulator.function, last).kind != flow::GuardKind::AllRanks) return fixes;
  rewrite::Editor editor(context.program, *accumulator.function);
  const ir::Op reduction = facts.spreadOf(*detection.site.expr).reduction;
  editor.insertAfter(last,
                     {reduceInPlace(facts, editor, *accumulator.expr, reduction, facts.guardOf(detection.site).comm)});
  offer(fixes, editor, "Combine the shares with MPI_Allreduce", false);
  return fixes;
}

const Registration rule{Rule{
    .name = "missing-reduction",
    .family = Family::Data,
    .what = "One rank reports its share of a sum, product, minimum or maximum as if it were the total.",
    .why = "The work was divided among the ranks, and what the others computed is thrown away.",
    .example = "for (int i = rank; i < n; i += size) sum += f(i);\nif (rank == 0) printf(\"%f\\n\", sum);",
    .remedy = "Reduce the shares, or use the reduction's result. The fix changes results, so it is not marked safe.",
    .check = check}};
const Registration fixer{Fixer{"missing-reduction", propose}};

}  // namespace
}  // namespace mpils::rules
