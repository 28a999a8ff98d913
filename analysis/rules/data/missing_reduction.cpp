#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/local_shares.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/rule.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using flow::Spread;
using ir::Expr;
using ir::Site;
using mpi::Operation;
using mpi::Role;

constexpr int maxCallerDepth = 3;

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
                          (operation == Operation::Bcast && flow::identityOf(facts, site, Role::Root).number());
    // Neighbours swap edges once, while a ring that collects needs a loop over the ranks.
    const flow::Cfg& cfg = facts.cfg(*site.function);
    const ir::Stmt* loop = operation == Operation::Sendrecv ? cfg.loopAround(*cfg.stmtOf(*site.expr)) : nullptr;
    const bool swapsEdges =
        operation == Operation::Sendrecv && !(loop && facts.spreadOf(*site.function, loop->exprs.front()).fromSize);
    return !handsOut && !swapsEdges &&
           (ir::argumentOf(*site.expr, Role::SendBuffer) || ir::argumentOf(*site.expr, Role::Buffer));
  });
}

bool mentionsRank(const flow::Facts& facts, const ir::Function& function, const Expr& output) {
  return std::ranges::any_of(
      output.operands, [&](const Expr& each) { return facts.spreadOf(function, each).meaning == flow::Meaning::Rank; });
}

std::string nounFor(ir::Op reduction) {
  if (reduction == ir::Op::Multiply) return "product";
  return reduction == ir::Op::Max ? "maximum" : reduction == ir::Op::Min ? "minimum" : "sum";
}

bool isReported(const std::vector<Detection>& found, const Spread& share) {
  return std::ranges::any_of(found, [&](const Detection& each) { return each.partners.front() == share.since; });
}

/// Whether a variable that holds the value is itself an argument of an MPI call of its function.
bool isSent(const flow::Facts& facts, Site value) {
  const Expr& variable = ir::withoutCasts(*value.expr);
  bool found = false;
  ir::forEachExpr(value.function->body, [&](const Expr& expr) {
    if (found || !ir::isPlace(expr) || !ir::isSameExpr(expr, variable)) return;
    const flow::ArgumentUse use = flow::argumentUseOf(facts, {value.function, &expr});
    found = use && !isResultUnread(facts, use.call);
  });
  return found;
}

void checkValue(const Context& context, Site value, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const Spread spread = facts.spreadOf(*value.function, *value.expr);
  if (spread.kind != flow::SpreadKind::Partial || !spread.since || spread.fromClock) return;
  if (isReported(found, spread)) return;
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
  const Name path = context.program.locate(value).path;
  std::string message = "This prints only " + flow::describeRank(guard.rank) + "'s share of the " +
                        nounFor(spread.reduction) + " on " +
                        ir::describeLine(context.program, context.program.locate(spread.since), path) + ": ";
  message += isDiscarded
                 ? "the total from the " + std::string(ir::routineOf(*calls.front().expr)->name) + " on " +
                       ir::describeLine(context.program, context.program.locate(calls.front()), path) + " is never used"
                 : "no reduction combines it with the other ranks' shares";
  calls.insert(calls.begin(), spread.since);
  found.push_back({{.severity = Severity::Warning,
                    .message = std::move(message),
                    .related = {{context.program.locate(spread.since), "each rank works out its own share here"}}},
                   value,
                   std::move(calls)});
}

/// The `norm` of `x[i] /= norm` or the `mean` of `x[i] - mean`, where x is an array that the ranks divide.
const Expr* scaleIn(const flow::Facts& facts, const ir::Function& function, const Expr& expr) {
  const bool combines = expr.kind == ir::ExprKind::Binary || expr.kind == ir::ExprKind::Assign;
  if (!combines || (expr.op != ir::Op::Divide && expr.op != ir::Op::Subtract)) return nullptr;
  const Expr& elements = ir::withoutCasts(expr.operands[0]);
  const Expr& scale = expr.operands[1];
  const Spread share = facts.spreadOf(function, scale);
  const bool isArray = elements.kind == ir::ExprKind::Index || (ir::isPlace(elements) && elements.type->rank > 0);
  const bool isSum =
      share.kind == flow::SpreadKind::Partial && share.since && !share.fromClock && scale.type->rank == 0;
  return isArray && isSum && (share.fromSize || share.fromOffset) && facts.spreadOf(function, elements).differs()
             ? &scale
             : nullptr;
}

bool mayGetOneRow(const flow::Facts& facts, const ir::Function& function, int depth) {
  const auto isPart = [](const Expr& argument) {
    const Expr& bare = argument.kind == ir::ExprKind::AddressOf ? argument.operands[0] : argument;
    return bare.kind == ir::ExprKind::Index ||
           (bare.kind == ir::ExprKind::Binary && bare.type->kind == ir::TypeKind::Pointer);
  };
  return std::ranges::any_of(facts.callersOf(function), [&](Site caller) {
    return depth == maxCallerDepth || std::ranges::any_of(caller.expr->operands, isPart) ||
           mayGetOneRow(facts, *caller.function, depth + 1);
  });
}

/// Whether the statement handles one row of a rank's data at a time, which needs no other rank's rows.
bool worksOnOneRow(const flow::Facts& facts, Site use, const Expr& elements) {
  const ir::Function& function = *use.function;
  const flow::Cfg& cfg = facts.cfg(function);
  const flow::Effects& scale = facts.effectsOf(function, *use.expr);
  for (const ir::Stmt* loop = cfg.loopAround(*cfg.stmtOf(*use.expr)); loop; loop = cfg.loopAround(*loop)) {
    const flow::Effects& effects = facts.effectsOf(function, *loop);
    const bool makesScale =
        std::ranges::any_of(scale.reads, [&](const flow::Access& read) { return facts.mayWrite(effects, read); });
    const std::optional<ir::CountedLoop> counted = cfg.countedLoop(*loop);
    bool picksElements = false;
    ir::forEachExpr(elements,
                    [&](const Expr& expr) { picksElements |= counted && ir::isSameExpr(expr, *counted->variable); });
    const flow::Spread range = facts.spreadOf(function, loop->exprs.front());
    if (makesScale && (picksElements || range.differs() || range.fromSize)) return true;
  }
  return mayGetOneRow(facts, function, 0);
}

void checkScaling(const Context& context, Site operation, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const Site scale{operation.function, scaleIn(facts, *operation.function, *operation.expr)};
  if (!scale) return;
  const Spread spread = facts.spreadOf(*scale.function, *scale.expr);
  const Site accumulator = accumulatorOf(facts, spread.since);
  if (!accumulator || isReported(found, spread) || worksOnOneRow(facts, scale, operation.expr->operands[0])) return;
  const flow::Trace reads =
      facts.readsAfter(*accumulator.function, facts.cfg(*accumulator.function).nodeOf(*accumulator.expr),
                       facts.regionOf(*accumulator.function, *accumulator.expr));
  std::vector<Site> partners{spread.since};
  for (const Site& read : reads.sites) {
    const flow::ArgumentUse use = flow::argumentUseOf(facts, read);
    if (use && (partners.size() > 1 || !isReduction(*use.call.expr))) return;
    if (use) partners.push_back(use.call);
  }
  // A local mean or norm that goes into a message of its own is local on purpose.
  const bool isDiscarded = partners.size() > 1 && isResultUnread(facts, partners.back());
  if (!reads.isComplete || (partners.size() > 1 && !isDiscarded) || isSent(facts, scale)) return;
  found.push_back({{.severity = Severity::Warning,
                    .message = "Each rank applies its own share of the " + nounFor(spread.reduction) + " on " +
                               ir::describeLine(context.program, context.program.locate(spread.since),
                                                context.program.locate(scale).path) +
                               " to its part of the data, as if that share were the total",
                    .related = {{context.program.locate(spread.since), "each rank works out its own share here"}}},
                   scale,
                   std::move(partners)});
}

/// The work goes on with the share, while the total that was just made of it is never read.
void checkUnreadTotal(const Context& context, Site call, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const Expr* input = ir::routineOf(*call.expr)->operation == Operation::Allreduce
                          ? ir::argumentOf(*call.expr, Role::SendBuffer)
                          : nullptr;
  const Expr* share = input ? ir::placeAt(*input) : nullptr;
  const Expr* total = share ? ir::placeAt(*flow::resultBufferOf(*call.expr)) : nullptr;
  const auto isLocalNumber = [](const Expr* place) {
    return place && place->kind == ir::ExprKind::Local && place->type->kind == ir::TypeKind::Real;
  };
  if (!isLocalNumber(share) || !isLocalNumber(total) || call.function->hasErrors) return;
  const Spread spread = facts.spreadBefore(*call.function, *input);
  if (spread.kind != flow::SpreadKind::Partial || !spread.since || spread.fromClock || isReported(found, spread) ||
      !isResultUnread(facts, call))
    return;
  const flow::Cfg& cfg = facts.cfg(*call.function);
  for (const Site& read :
       facts.readsAfter(*call.function, cfg.nodeOf(*call.expr), facts.regionOf(*call.function, *share)).sites) {
    const Site target = accumulatorOf(facts, read);
    if (!target || read.function != call.function || ir::isSameExpr(*target.expr, *share) ||
        flow::argumentUseOf(facts, read))
      continue;
    report(found, read, Severity::Warning,
           "This goes on with one rank's share of the " + nounFor(spread.reduction) + ": the total from the " +
               routineName(*call.expr) + " on " + lineOf(context, context.program.locate(call), read) +
               " is never used")
        .partners = {spread.since, call};
    return;
  }
}

void check(const Context& context, std::vector<Detection>& found) {
  if (context.facts.mpiCalls().empty()) return;
  for (const ir::Function* function : context.program.functions) {
    if (!context.facts.spreadsIn(*function).anyDiffers) continue;
    ir::forEachExpr(function->body, [&](const Expr& expr) {
      checkScaling(context, {function, &expr}, found);
      if (expr.builtin != ir::Builtin::Output || mentionsRank(context.facts, *function, expr)) return;
      for (const Expr& operand : expr.operands) checkValue(context, {function, &operand}, found);
    });
  }
  for (const Site& call : context.facts.mpiCalls()) checkUnreadTotal(context, call, found);
  for (const auto& [fold, use, isMean] : findMisusedShares(context.facts)) {
    const Site accumulator = accumulatorOf(context.facts, fold->site);
    const auto isKnown = [&](const Detection& each) {
      return accumulatorOf(context.facts, each.partners.front()) == accumulator;
    };
    if (std::ranges::any_of(found, isKnown)) continue;
    const std::string line = lineOf(context, context.program.locate(use->site), fold->site);
    Detection& detection =
        report(found, fold->site, Severity::Warning,
               "This " + nounFor(fold->op) + " covers one rank's block, and no reduction follows, but " +
                   (isMean ? "it is divided by the number of all ranks' cells for " + line
                           : line + " applies it to the field as if it held for all ranks"));
    detection.partners = {fold->site};
    detection.finding.related.push_back({context.program.locate(use->site), "each rank uses its own value here"});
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
    const flow::Effects& effects = facts.effectsOf(function, *loop);
    const auto isElsewhere = [&](const flow::Access& access) {
      const ir::Stmt* stmt = access.region == region && access.expr ? cfg.stmtOf(*access.expr) : own;
      // The test of `if (x < least) least = x`.
      return stmt != own && !(stmt && stmt == cfg.parentOf(*own) && stmt->kind == ir::StmtKind::If);
    };
    if (std::ranges::any_of(effects.reads, isElsewhere) || std::ranges::any_of(effects.writes, isElsewhere)) break;
    last = &edit::writtenLoop(*edit::Cursor::of(function, *loop));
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
  edit::Editor editor(context.program, *call.function);
  const std::string name = editor.text(total.operands[0]);
  ir::forEachExpr(*detection.site.expr, [&](const Expr& expr) {
    if (ir::isSameExpr(expr, share.operands[0])) editor.replaceExpr(expr, name);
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
  edit::Editor editor(context.program, *accumulator.function);
  const Spread share = facts.spreadOf(*detection.site.function, *detection.site.expr);
  ir::Op reduction = share.reduction;
  flow::Identity comm = share.comm;
  for (const MisusedShare& misused : findMisusedShares(facts)) {
    if (misused.fold->site != detection.site) continue;
    reduction = misused.fold->op;
    comm = flow::Identity::world();
  }
  editor.insertAfter(last, {reduceInPlace(facts, editor, *accumulator.expr, reduction,
                                          comm.isKnown() ? comm : facts.guardOf(detection.site).comm)});
  offer(fixes, editor, "Combine the shares with MPI_Allreduce", false);
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::MissingReduction,
    .family = Family::Data,
    .what = "A rank's share of a sum, product, minimum or maximum is reported, or used to scale the data, as if it "
            "were the total.",
    .why = "The work was divided among the ranks, and what the others computed is thrown away.",
    .example = "for (int i = rank; i < n; i += size) sum += f(i);\nif (rank == 0) printf(\"%f\\n\", sum);",
    .remedy = "Reduce the shares, or use the reduction's result. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
