#include "analysis/ranks/slice/set_up.h"

#include <algorithm>

#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::ranks {
namespace {

using flow::Origin;
using ir::ExprKind;

constexpr int deepest = 4;

Content evaluate(const flow::OriginIndex& index, ir::Site site, int depth);

Content contentOf(const flow::OriginIndex& index, const flow::Origins& origins, int depth) {
  if (origins.isResultOf(mpi::Operation::CommRank)) return {{0, 1}};
  if (origins.isResultOf(mpi::Operation::CommSize)) return {{2, 2}};
  if (depth == deepest || !origins.isClosed() || origins.known.size() != 1 || origins.known.front().constant())
    return std::nullopt;
  return evaluate(index, origins.known.front().site, depth + 1);
}

Content evaluate(const flow::OriginIndex& index, ir::Site site, int depth) {
  const ir::Expr& expr = ir::withoutCasts(*site.expr);
  if (const auto number = ir::literalOf(expr)) return {{*number, *number}};
  if (expr.kind != ExprKind::Binary && expr.kind != ExprKind::Unary)
    return ir::isPlace(expr) && expr.kind != ExprKind::Index ? contentOf(index, index.originsOf(site), depth)
                                                             : std::nullopt;
  Content result = evaluate(index, {site.function, &expr.operands.front()}, depth);
  const Content right = result ? evaluate(index, {site.function, &expr.operands.back()}, depth) : std::nullopt;
  for (size_t rank = 0; rank < 2; ++rank) {
    const auto value =
        right && !ir::isFloating(expr.type) ? ir::fold(expr.op, result->at(rank), right->at(rank)) : std::nullopt;
    if (!value) return std::nullopt;
    result->at(rank) = *value;
  }
  return result;
}

bool isInput(const Origin& origin) {
  const ir::Expr& expr = *origin.site.expr;
  return expr.builtin == ir::Builtin::Input ||
         (expr.builtin == ir::Builtin::Pure && (expr.name == "atoi" || expr.name == "atol" || expr.name == "strtol"));
}

void addOptions(const flow::Facts& facts, ir::Site value, int depth, std::set<const ir::Expr*>& seen,
                std::vector<flow::Holder>& options) {
  const flow::OriginIndex& index = flow::OriginIndex::of(facts);
  ir::forEachExpr(*value.expr, [&](const ir::Expr& part) {
    if (!(ir::isPlace(part) || part.kind == ExprKind::Call) || !ir::isInteger(part.type)) return;
    for (const Origin& origin : index.originsOf({value.function, &part}).known) {
      if (!seen.insert(origin.site.expr).second) continue;
      if (origin.site.expr->kind == ExprKind::Binary && depth < deepest)
        addOptions(facts, origin.site, depth + 1, seen, options);
      // A routine that checks the options counts or flags its complaints.
      const ir::Stmt* stmt =
          origin.site.function && depth == 0 ? facts.cfg(*origin.site.function).stmtOf(*origin.site.expr) : nullptr;
      const ir::Stmt* guard = stmt ? facts.cfg(*origin.site.function).parentOf(*stmt) : nullptr;
      if (guard && guard->kind == ir::StmtKind::If)
        addOptions(facts, {origin.site.function, &guard->exprs.front()}, depth + 1, seen, options);
      if (origin.constant() && origin.holder && std::ranges::count(options, *origin.holder) == 0 &&
          std::ranges::any_of(index.originsOf(*origin.holder).known, isInput))
        options.push_back(*origin.holder);
    }
  });
}

}  // namespace

Content contentOf(const flow::Facts& facts, const flow::Holder& holder) {
  const flow::OriginIndex& index = flow::OriginIndex::of(facts);
  return contentOf(index, index.originsOf(holder), 0);
}

std::vector<flow::Holder> optionsBehind(const flow::Facts& facts, ir::Site test) {
  std::vector<flow::Holder> options;
  std::set<const ir::Expr*> seen;
  addOptions(facts, test, 0, seen, options);
  return options;
}

}  // namespace mpils::ranks
