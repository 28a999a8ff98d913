#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/rules/support/evidence.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Op;
using ir::Site;

template <class Visit>
void forEachOperation(const Context& context, Visit visit) {
  for (const ir::Function* function : context.program.functions) {
    if (!context.facts.spreadsIn(*function).anyFromSize) continue;
    ir::forEachExpr(function->body, [&](const Expr& expr) {
      if (expr.kind == ir::ExprKind::Binary && ir::isInteger(ir::withoutCasts(expr.operands[0]).type))
        visit(Site{function, &expr});
    });
  }
}

bool isSize(const flow::Facts& facts, Site site, size_t operand) {
  return facts.spreadOf(*site.function, site.expr->operands[operand]).meaning == flow::Meaning::Size;
}

/// A constant, or the one default of an input. 0 if it is neither.
int64_t totalOf(const flow::Facts& facts, Site value) {
  if (const auto constant = onlyValue(Values(facts).of(*value.function, *value.expr))) return *constant;
  std::set<int64_t> defaults;
  for (const flow::Origin& origin : flow::OriginIndex::of(facts).originsOf(value).known) {
    const bool isRead = origin.site.expr->builtin == ir::Builtin::Input || origin.site.expr->name == "atoi" ||
                        origin.role() == mpi::Role::Buffer;
    if (!isRead && origin.constant() != 0) defaults.insert(origin.constant().value_or(0));
  }
  return defaults.size() == 1 ? *defaults.begin() : 0;
}

/// Whether the program tests the number of ranks, works out what is left over, or gives some rank more.
bool mindsRemainder(const Context& context, Site quotient, const Expr& share, int64_t total) {
  const flow::Facts& facts = context.facts;
  const auto holder = flow::holderOf(quotient.function, share);
  bool minds = std::ranges::count_if(flow::OriginIndex::of(facts).writesTo(*holder), [](const flow::Write* write) {
                 return write->kind == flow::Write::Kind::Value || write->kind == flow::Write::Kind::Computed;
               }) > 1;
  Values values(facts);
  const auto isTotal = [&](Site site, const Expr& expr) {
    const std::optional<int64_t> value = onlyValue(values.of(*site.function, expr));
    const auto variable = flow::holderOf(site.function, ir::withoutCasts(expr));
    return (value && std::abs(*value - total) <= 1) || (variable && totalOf(facts, {site.function, &expr}) == total);
  };
  forEachOperation(context, [&](Site site) {
    const Op op = site.expr->op;
    const std::vector<Expr>& operands = site.expr->operands;
    if (minds || site == quotient) return;
    if (op == Op::Remainder || op == Op::Modulo) minds = isSize(facts, site, 1) && isTotal(site, operands[0]);
    if (op == Op::Equal || op == Op::NotEqual) minds = isSize(facts, site, 0) && ir::literalOf(operands[1]) > 1;
    if (op == Op::Subtract) minds = facts.spreadOf(*site.function, operands[1]).fromSize && isTotal(site, operands[0]);
    for (size_t side = 0; op == Op::Multiply && side < 2; ++side)
      minds |= isSize(facts, site, side) && flow::holderOf(site.function, operands[1 - side]) == holder;
    // `if (rank == size - 1) last = total`.
    const flow::Cfg& cfg = facts.cfg(*site.function);
    const ir::Stmt* stmt =
        (op == Op::Equal || op == Op::NotEqual ||
         (op > Op::NotEqual && facts.spreadOf(*site.function, operands[0]).meaning == flow::Meaning::Rank)) &&
                facts.spreadOf(*site.function, *site.expr).differs()
            ? cfg.stmtOf(*site.expr)
            : nullptr;
    if (!stmt || ir::isLoop(*stmt)) return;
    ir::forEachExpr(*stmt, [&](const Expr& part) {
      const bool chooses = part.kind == ir::ExprKind::Conditional;
      if (chooses || ir::isAssignment(part))
        minds |= isTotal(site, part.operands[1]) || (chooses && isTotal(site, part.operands[2]));
    });
  });
  return minds;
}

/// The variable that is set to the quotient as it is.
const Expr* shareOf(const flow::Facts& facts, Site quotient) {
  const ir::Stmt* stmt = facts.cfg(*quotient.function).stmtOf(*quotient.expr);
  if (!stmt) return nullptr;
  const bool isAssignment = stmt->kind == ir::StmtKind::Expression && ir::isAssignment(stmt->exprs[0]);
  const std::vector<Expr>& parts = isAssignment ? stmt->exprs[0].operands : stmt->exprs;
  const bool sets = (isAssignment || stmt->kind == ir::StmtKind::Declare) && parts.size() > 1 &&
                    &ir::withoutCasts(parts[1]) == quotient.expr;
  return sets && flow::holderOf(quotient.function, parts[0]) ? parts.data() : nullptr;
}

void check(const Context& context, std::vector<Detection>& found) {
  if (!context.program.entry) return;
  forEachOperation(context, [&](Site site) {
    const Expr* share =
        site.expr->op == Op::Divide && isSize(context.facts, site, 1) ? shareOf(context.facts, site) : nullptr;
    if (!share || context.facts.spreadOf(*site.function, site.expr->operands[0]).fromSize) return;
    const int64_t total = totalOf(context.facts, {site.function, site.expr->operands.data()});
    // A total that 3 or 4 divides may be chosen for the rank counts that its users take.
    if (total < 5 || total % 3 == 0 || total % 4 == 0 || mindsRemainder(context, site, *share, total)) return;
    report(found, site, Severity::Warning,
           ir::quote(context.program, site) + " drops the remainder: with 3 or 4 ranks, their shares don't add up to " +
               std::to_string(total));
  });
}

/// Each block starts at `rank * total / size`. Collectives would need counts for each rank, so those are left alone.
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const flow::Facts& facts = context.facts;
  const ir::Function& function = *detection.site.function;
  const Expr& share = *shareOf(facts, detection.site);
  constexpr int64_t largestTotal = 100'000;  // Times a rank, it fits an integer.
  if (share.kind != ir::ExprKind::Local ||
      totalOf(facts, {&function, detection.site.expr->operands.data()}) > largestTotal)
    return fixes;
  edit::Editor editor(context.program, function);
  const std::string ratio = " * " + editor.operand(detection.site.expr->operands[0]) + " / " +
                            editor.operand(detection.site.expr->operands[1]);
  std::string rank;
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    const bool mayCollect = ir::routineOf(expr)
                                ? ir::routineOf(expr)->isCollective || !receivesMessage(expr) || !sendsMessage(expr)
                                : facts.calleeOf(expr) && facts.summaryOf(*facts.calleeOf(expr)).does.collective;
    if (mayCollect && mentions(expr, share)) editor.fail();
    for (size_t side = 0; expr.kind == ir::ExprKind::Binary && expr.op == Op::Multiply && side < 2; ++side) {
      const Expr& factor = expr.operands[1 - side];
      if (!ir::isSameExpr(expr.operands[side], share) ||
          facts.spreadOf(function, factor).kind != flow::SpreadKind::RankFunction)
        continue;
      if (facts.spreadOf(function, factor).meaning == flow::Meaning::Rank) rank = editor.text(factor);
      editor.replaceExpr(expr, "(" + editor.operand(factor) + ratio + ")");
    }
  });
  if (rank.empty()) return fixes;
  editor.replaceExpr(*detection.site.expr, "(" + rank + " + 1)" + ratio + " - " + rank + ratio);
  offer(fixes, editor, "Spread the remainder over the ranks", false);
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::DroppedRemainder,
    .family = Family::Data,
    .what = "A total, or its default, that neither 3 nor 4 divides is divided by the number of ranks, and nothing "
            "handles the remainder.",
    .why = "The last few items belong to no rank, and are left out of the result without a word.",
    .example = "int mine = 103 / size;\nfor (int i = 0; i < mine; i++) sum += f(rank * mine + i);",
    .remedy = "Give some ranks one item more, with MPI_Scatterv and MPI_Gatherv where items move. The fix does so "
              "where no collective counts on equal shares. It changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
