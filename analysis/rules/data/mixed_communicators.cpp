#include <algorithm>

#include "analysis/rules/support/communicators.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Op;
using ir::Site;
using mpi::Operation;

/// The one call that the variable's value comes from, if that is of this operation.
Site sourceOf(const flow::Facts& facts, Site value, Operation operation) {
  const Expr& bare = ir::withoutCasts(*value.expr);
  if (!ir::isPlace(bare) || !ir::isInteger(bare.type)) return {};
  const flow::Origins origins = flow::OriginIndex::of(facts).originsOf(value);
  const bool isOnly = origins.isClosed() && origins.isResultOf(operation) &&
                      std::ranges::count_if(origins.known, &flow::Origin::routine) == 1;
  return isOnly ? std::ranges::find_if(origins.known, &flow::Origin::routine)->site : Site();
}

/// `x`, `x + c` or `x - c` without the number.
const Expr& withoutShift(const Expr& expr) {
  const Expr& bare = ir::withoutCasts(expr);
  const bool isShift = bare.kind == ir::ExprKind::Binary && (bare.op == Op::Add || bare.op == Op::Subtract) &&
                       ir::literalOf(bare.operands[1]);
  return isShift ? ir::withoutCasts(bare.operands[0]) : bare;
}

class Finder {
 public:
  Finder(const Context& context, const ir::Function& function, std::vector<Detection>& found)
      : context_(context), function_(function), found_(found) {}

  void run() {
    ir::forEachStmt(function_.body, [&](const ir::Stmt& stmt) {
      const auto loop = ir::isLoop(stmt) ? context_.facts.cfg(function_).countedLoop(stmt) : std::nullopt;
      if (!loop || loop->stride) return;
      const Expr& step = ir::withoutCasts(stmt.exprs.back());
      const Expr& change = step.op == Op::None && ir::isAssignment(step) ? ir::withoutCasts(step.operands[1]) : step;
      judge(withoutShift(*loop->first), stmt.kind == ir::StmtKind::Do ? step : change.operands[1]);
    });
    ir::forEachExpr(function_.body, [&](const Expr& expr) {
      if (expr.kind == ir::ExprKind::Binary)
        scan(expr, ir::withoutCasts(expr.operands[0]), ir::withoutCasts(expr.operands[1]));
    });
  }

 private:
  void scan(const Expr& expr, const Expr& left, const Expr& right) {
    // The neighbour in a ring, and the last rank.
    if ((expr.op == Op::Remainder || expr.op == Op::Modulo) && &withoutShift(left) != &left)
      judge(withoutShift(left), right);
    if (expr.op >= Op::Equal && expr.op <= Op::GreaterEqual && right.op == Op::Subtract &&
        ir::literalOf(right.operands[1]) == 1)
      judge(left, right.operands[0]);
    // Where a rank's block starts: `n * rank / size`, or `rank * share` after `share = n / size`.
    for (size_t side = 0; expr.op == Op::Divide && left.op == Op::Multiply && side < 2; ++side)
      judge(withoutShift(left.operands[side]), right);
    for (size_t side = 0; expr.op == Op::Multiply && side < 2; ++side) {
      const Expr& rank = withoutShift(expr.operands[side]);
      if (!sourceOf(context_.facts, {&function_, &rank}, Operation::CommRank)) continue;
      const flow::Origins share =
          flow::OriginIndex::of(context_.facts).originsOf({&function_, &expr.operands[1 - side]});
      const Site quotient = share.isClosed() && share.known.size() == 1 ? share.known.front().site : Site();
      if (quotient.function && quotient.expr->kind == ir::ExprKind::Binary && quotient.expr->op == Op::Divide)
        judge(rank, {quotient.function, &quotient.expr->operands[1]});
    }
  }

  void judge(const Expr& rank, const Expr& size) { judge(rank, {&function_, &size}); }

  void judge(const Expr& rank, Site size) {
    const flow::Facts& facts = context_.facts;
    const Site sizeCall = sourceOf(facts, size, Operation::CommSize);
    const Site rankCall = sizeCall ? sourceOf(facts, {&function_, &rank}, Operation::CommRank) : Site();
    if (!rankCall || std::ranges::any_of(found_, [&](const Detection& each) {
          return each.partners == std::vector{rankCall, sizeCall};
        }))
      return;
    const bool isRankOfWorld = membershipOf(facts, scopeOf(rankCall)).isWorld();
    if (isRankOfWorld == membershipOf(facts, scopeOf(sizeCall)).isWorld() ||
        !isSplit(facts, scopeOf(isRankOfWorld ? sizeCall : rankCall)))
      return;
    const Site site = size.function == &function_ ? size : Site{&function_, &rank};
    const auto describe = [&](Site call) {
      return ir::quote(context_.program, scopeOf(call)) + " (" + lineOf(context_, context_.program.locate(call), site) +
             ")";
    };
    report(found_, site, Severity::Warning,
           "This divides work or picks a neighbour with the rank in " + describe(rankCall) + " and the size of " +
               describe(sizeCall))
        .partners = {rankCall, sizeCall};
  }

  /// Whether it can only be one of several groups. A colour that is a constant makes one group.
  static bool isSplit(const flow::Facts& facts, Site comm) {
    const flow::Origins origins = flow::OriginIndex::of(facts).originsOf(comm);
    return !origins.known.empty() && origins.outside.empty() &&
           std::ranges::all_of(origins.known, [&](const flow::Origin& origin) {
             const Expr* colour = origin.routine() ? ir::argumentOf(*origin.site.expr, mpi::Role::Color) : nullptr;
             const bool isOneGroup =
                 colour && facts.spreadOf(*origin.site.function, *colour).kind == flow::SpreadKind::Same;
             const Operation operation = origin.routine() ? origin.routine()->operation : Operation::Other;
             return (colour && !isOneGroup) || operation == Operation::CartSub ||
                    operation == Operation::CommSplitType || operation == Operation::CommFree;
           });
  }

  const Context& context_;
  const ir::Function& function_;
  std::vector<Detection>& found_;
};

void check(const Context& context, std::vector<Detection>& found) {
  const bool splits = std::ranges::any_of(context.facts.mpiCalls(), [](Site call) {
    const Operation operation = ir::routineOf(*call.expr)->operation;
    return operation == Operation::CommSplit || operation == Operation::CommSplitType ||
           operation == Operation::CartSub;
  });
  for (const ir::Function* function :
       splits ? std::span(context.program.functions) : std::span<const ir::Function* const>()) {
    if (context.facts.spreadsIn(*function).anyFromSize) Finder(context, *function, found).run();
  }
}

/// Takes the size from the rank's communicator: the variable that already holds it, or else in the call that asks.
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const Site rankCall = detection.partners.front(), sizeCall = detection.partners.back();
  const ir::Function& function = *detection.site.function;
  if (rankCall.function != &function || sizeCall.function != &function) return fixes;
  edit::Editor editor(context.program, function);
  const Expr& comm = *scopeOf(rankCall).expr;
  const auto own = std::ranges::find_if(function.contents.mpiCalls, [&](const Expr* call) {
    return ir::routineOf(*call)->operation == Operation::CommSize &&
           ir::isSameExpr(*scopeOf({&function, call}).expr, comm) && call->span.end < detection.site.expr->span.begin;
  });
  if (own != function.contents.mpiCalls.end()) {
    editor.replaceExpr(*detection.site.expr, editor.text(*baseOf(*ir::argumentOf(**own, mpi::Role::Size))));
  } else if (rankCall.expr->span.begin < sizeCall.expr->span.begin) {
    editor.replaceArgument(*sizeCall.expr, mpi::Role::Comm, editor.text(comm));
  }
  offer(fixes, editor, "Use the size of " + editor.text(comm), false);
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::MixedCommunicators,
    .family = Family::Data,
    .what = "Work is divided, or a neighbour picked, with the rank in one communicator and the size of another.",
    .why = "Some items are then done twice or not at all, as soon as the two communicators differ.",
    .example =
        "MPI_Comm half;\nMPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);\nint me;\nMPI_Comm_rank(half, &me);\n"
        "for (int i = me; i < n; i += size) sum += f(i);\nMPI_Comm_free(&half);",
    .remedy =
        "Take both from the communicator that shares the work. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
