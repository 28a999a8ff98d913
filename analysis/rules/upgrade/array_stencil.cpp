#include "analysis/rules/upgrade/array_stencil.h"

#include <algorithm>

#include "analysis/ir/compare.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;

/// An array operand, and its last subscript that is a range, along which the statement is split.
struct Operand {
  const ir::Expr* array = nullptr;
  size_t dimension = 0;

  const ir::Expr& range() const { return array->operands[dimension + 1]; }
};

/// False if the value isn't worked out element by element from ranges with both ends and no stride.
bool collectOperands(const ir::Expr& expr, std::vector<Operand>& operands) {
  if (expr.type->rank == 0) return true;
  if (expr.kind != ExprKind::Index) {
    const bool isElemental =
        expr.kind == ExprKind::Unary || expr.kind == ExprKind::Binary || expr.kind == ExprKind::Cast;
    return isElemental &&
           std::ranges::all_of(expr.operands, [&](const ir::Expr& each) { return collectOperands(each, operands); });
  }
  size_t last = expr.operands.size() - 1;
  while (last > 0 && expr.operands[last].kind != ExprKind::Section && expr.operands[last].type->rank == 0) --last;
  if (last == 0 || expr.operands[last].kind != ExprKind::Section || expr.fromMacro) return false;
  const std::vector<ir::Expr>& ends = expr.operands[last].operands;
  operands.push_back({&expr, last - 1});
  return ends[0].kind != ExprKind::Absent && ends[1].kind != ExprKind::Absent &&
         (ends.size() < 3 || ends[2].kind == ExprKind::Absent);
}

/// The assigned section first. Empty if the statement is no such assignment.
std::vector<Operand> operandsOf(const ir::Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Expression || stmt.exprs[0].kind != ExprKind::Assign) return {};
  std::vector<Operand> operands;
  const std::vector<ir::Expr>& sides = stmt.exprs[0].operands;
  const bool fits =
      sides[0].type->rank > 0 && collectOperands(sides[0], operands) && collectOperands(sides[1], operands);
  return fits ? operands : std::vector<Operand>();
}

/// Narrows the operands' accesses to those of the interior.
void shrink(std::vector<flow::Access>& accesses, const std::vector<Operand>& operands) {
  for (flow::Access& access : accesses) {
    const auto operand = std::ranges::find(operands, access.expr, &Operand::array);
    if (operand == operands.end() || operand->dimension >= access.ranges.size()) continue;
    flow::IndexRange& range = access.ranges[operand->dimension];
    if (range.first) range.first = *range.first + 1;
    if (range.last) range.last = *range.last - 1;
  }
}

}  // namespace

bool canSplitArrayStencil(const flow::Facts& facts, const Exchange& exchange, const ir::Stmt& stmt) {
  const std::vector<Operand> operands = operandsOf(stmt);
  flow::Effects interior = facts.effectsOf(*exchange.function, stmt);
  if (operands.empty() || interior.does != flow::Behaviour() || interior.mayBeEntered) return false;
  // The edges must still see the old values, unless each element reads only itself.
  const auto isOverwritten = [&](const flow::Access& read) {
    return facts.mayWrite(interior, {read.region}) && !(read.expr && ir::isSameExpr(*read.expr, *operands[0].array));
  };
  if (std::ranges::any_of(interior.reads, isOverwritten)) return false;
  shrink(interior.reads, operands);
  shrink(interior.writes, operands);
  return std::ranges::none_of(exchange.calls, [&](const Exchange::Call& call) {
    return facts.conflict(interior, facts.effectsOf(*exchange.function, *call.stmt));
  });
}

void splitArrayStencil(edit::Editor& editor, const ir::Stmt& stmt, const edit::Code& waits) {
  const std::vector<Operand> operands = operandsOf(stmt);
  const std::vector<ir::Expr>& assigned = operands[0].range().operands;
  const auto first = literalOf(assigned[0]);
  const std::string distance =
      first ? editor.shifted(assigned[1], -*first) : editor.text(assigned[1]) + " - " + editor.operand(assigned[0]);
  // One stride from the first element to the last, which may be the same one.
  const std::string stride =
      first && literalOf(assigned[1]) > *first ? distance : editor.keyword("max") + "(" + distance + ", 1)";
  std::vector<edit::Snippet::Substitution> interior, edges;
  for (const Operand& operand : operands) {
    const std::vector<ir::Expr>& ends = operand.range().operands;
    interior.insert(interior.end(),
                    {{ends[0].span, editor.shifted(ends[0], 1)}, {ends[1].span, editor.shifted(ends[1], -1)}});
    edges.push_back({ends[1].span, editor.text(ends[1]) + ":" + stride});
  }
  if (!editor.canDuplicate(stmt)) editor.fail();
  edit::Code code{edit::copyOf(stmt, interior)};
  code.insert(code.end(), waits.begin(), waits.end());
  code.push_back(edit::copyOf(stmt, edges));
  editor.replace(stmt, code);
}

}  // namespace mpils::rules
