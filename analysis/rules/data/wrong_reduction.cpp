#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/flow/library.h"
#include "analysis/ir/accumulation.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/support/evidence.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Op;
using ir::Site;
using mpi::Role;

struct Extreme {
  Op op = Op::None;
  Site site;
};

/// Max or Min if `value`, or the assignment around it, keeps the extreme of an array's elements.
Op extremeKeptBy(const flow::Facts& facts, Site value) {
  if (const Op fold = flow::foldOf(*value.expr); fold != Op::None) return fold;
  const flow::Cfg& cfg = facts.cfg(*value.function);
  const ir::Stmt* stmt = cfg.stmtOf(*value.expr);
  if (!stmt || stmt->exprs.empty() || !ir::isAssignment(stmt->exprs[0]) || !cfg.loopAround(*stmt)) return Op::None;
  const Expr& assignment = stmt->exprs[0];
  const ir::Stmt* around = cfg.parentOf(*stmt);
  std::optional<ir::Accumulation> kept = ir::accumulationOf(assignment);
  if (!kept && around->kind == ir::StmtKind::If)
    kept = ir::extremeChosenBy(around->exprs[0], assignment.operands[1], assignment.operands[0]);
  return kept ? kept->op : Op::None;
}

const Expr* inputOf(const Expr& call) {
  const Expr* input = ir::argumentOf(call, Role::SendBuffer);
  return isConstant(input, mpi::Meaning::InPlace) ? flow::resultBufferOf(call) : input;
}

/// Of a real number that is nothing but a running extreme.
std::optional<Extreme> extremeIn(const flow::Facts& facts, Site call) {
  const Expr* input = inputOf(*call.expr);
  const Expr* place = input ? ir::placeAt(*input) : nullptr;
  const auto holder =
      place && place->kind != ir::ExprKind::Index ? flow::holderOf(call.function, *place) : std::nullopt;
  if (!holder || holder->isParameter() || place->type->kind != ir::TypeKind::Real) return std::nullopt;
  const flow::OriginIndex& index = flow::OriginIndex::of(facts);
  std::optional<Extreme> found;
  for (const flow::Write* write : holder->function
                                      ? index.writesReaching(*holder, facts.cfg(*call.function).nodeOf(*call.expr))
                                      : index.writesTo(*holder)) {
    if (!write || write->cause == call) continue;
    std::vector<Site> values{
        {write->cause.function, write->value ? &ir::withoutCasts(*write->value) : write->cause.expr}};
    if (!write->cause.function || extremeKeptBy(facts, values.front()) == Op::None) {
      values.clear();
      for (const flow::Origin& origin : index.originsOf(*write).known) values.push_back(origin.site);
    }
    for (const Site& value : values) {
      if (value.expr->kind == ir::ExprKind::Real || ir::literalOf(*value.expr) || flow::isInquiry(*value.expr) ||
          (value.expr->op == Op::Negate && !ir::isPlace(value.expr->operands[0])))
        continue;
      const Op op = value.function ? extremeKeptBy(facts, value) : Op::None;
      if ((op != Op::Max && op != Op::Min) || (found && found->op != op)) return std::nullopt;
      found = {op, value};
    }
  }
  return found;
}

/// Sums of each rank's extreme are common among statistics: beside its maximum, or divided into an average.
bool isStatistic(const flow::Facts& facts, Site call) {
  const Expr* input = baseOf(*inputOf(*call.expr));
  const Expr* result = flow::resultBufferOf(*call.expr) ? baseOf(*flow::resultBufferOf(*call.expr)) : nullptr;
  if (!result || facts.spreadBefore(*call.function, *inputOf(*call.expr)).fromClock) return true;
  const EvidenceFinder evidence(facts);
  bool isFound = false;
  ir::forEachExpr(call.function->body, [&](const Expr& expr) {
    isFound |=
        &expr != call.expr && ir::argumentOf(expr, Role::Op) && inputOf(expr) && mentions(*inputOf(expr), *input);
    if (expr.op != Op::Divide || !mentions(expr.operands[0], *result)) return;
    ir::forEachExpr(expr.operands[1], [&](const Expr& part) { isFound |= evidence.isSize({call.function, &part}); });
  });
  return isFound;
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const Site& call : context.facts.mpiCalls()) {
    const mpi::Operation operation = ir::routineOf(*call.expr)->operation;
    const Expr* op = operation == mpi::Operation::Reduce || operation == mpi::Operation::Allreduce
                         ? ir::argumentOf(*call.expr, Role::Op)
                         : nullptr;
    if (!op || !ir::constantOf(*op) || ir::constantOf(*op)->reduction != mpi::Reduction::Sum) continue;
    const std::optional<Extreme> extreme = extremeIn(context.facts, call);
    if (!extreme || isStatistic(context.facts, call)) continue;
    const std::string noun = extreme->op == Op::Max ? "maximum" : "minimum";
    const Location place = context.program.locate(extreme->site);
    report(found, call, Severity::Warning,
           "This adds up each rank's " + noun + " from " + lineOf(context, place, call) +
               ", so the result grows with the number of ranks")
        .finding.related = {{place, "each rank keeps its " + noun + " here"}};
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  edit::Editor editor(context.program, *detection.site.function);
  const std::string op = operatorText(editor, extremeIn(context.facts, detection.site)->op);
  editor.replaceArgument(*detection.site.expr, Role::Op, op);
  offer(fixes, editor, "Use " + op, false);
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::WrongReduction,
    .family = Family::Data,
    .what = "MPI_SUM is applied to a real number that holds a running maximum or minimum.",
    .why = "The sum of the ranks' extremes depends on their number. Averages, and sums beside another reduction of the "
           "same value, are spared as statistics.",
    .example = "double peak = 0;\nfor (int i = 0; i < n; i++) if (u[i] > peak) peak = u[i];\n"
               "MPI_Allreduce(&peak, &total, 1, MPI_DOUBLE, MPI_SUM, comm);",
    .remedy = "Use MPI_MAX or MPI_MIN. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
