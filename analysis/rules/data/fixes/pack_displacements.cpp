// The fix of displacements that overlap or leave gaps: each block starts where the one before it ends.
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

std::vector<Fix> packDisplacements(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Function& function = *detection.site.function;
  const ir::Expr* counts = ir::argumentOf(*detection.site.expr, mpi::Role::RecvCounts);
  const ir::Expr* starts = ir::argumentOf(*detection.site.expr, mpi::Role::RecvDisplacements);
  if (!counts || !starts || !baseOf(*counts) || !baseOf(*starts)) return fixes;
  // The one assignment `starts[p] = ...` in a loop over the ranks.
  std::vector<const ir::Expr*> assignments;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    const ir::Expr* base =
        ir::isAssignment(expr) && expr.operands[0].kind == ir::ExprKind::Index ? baseOf(expr.operands[0]) : nullptr;
    if (base && ir::isSameExpr(*base, *baseOf(*starts))) assignments.push_back(&expr);
  });
  const flow::Cfg& cfg = context.facts.cfg(function);
  const ir::Stmt* around = assignments.size() == 1 ? cfg.loopAround(*cfg.stmtOf(*assignments[0])) : nullptr;
  const std::optional<ir::CountedLoop> loop = around ? cfg.countedLoop(*around) : std::nullopt;
  if (!loop || loop->stride != 1) return fixes;
  edit::Editor editor(context.program, function);
  const std::string index = editor.shifted(assignments[0]->operands[0].operands.back(), -1);
  const auto previous = [&](const ir::Expr& array) {
    return editor.text(*baseOf(array)) + (editor.isFortran() ? "(" + index + ")" : "[" + index + "]");
  };
  const std::string sum = previous(*starts) + " + " + previous(*counts);
  const std::string isLater = editor.compare(editor.text(*loop->variable), ir::Op::Greater, editor.text(*loop->first));
  editor.replaceExpr(assignments[0]->operands[1], editor.isFortran() ? "0" : isLater + " ? " + sum + " : 0");
  if (editor.isFortran())
    editor.insertAfter(
        *cfg.stmtOf(*assignments[0]),
        {edit::guarded(isLater, {edit::statement(editor.text(assignments[0]->operands[0]) + " = " + sum)})});
  offer(fixes, editor, "Start each block where the one before it ends", false);
  return fixes;
}

}  // namespace mpils::rules
