#include "analysis/rules/upgrade/data_step.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/edit/datatype.h"
#include "analysis/ir/accumulation.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using ir::Op;

Op extremeOf(const ir::Expr& test, const ir::Expr& taken, const ir::Expr& other) {
  return ir::extremeChosenBy(test, taken, other).value_or(ir::Accumulation()).op;
}

std::optional<DataStep> assignment(const ir::Expr& to, Op combining, const ir::Expr& written) {
  const ir::Expr& value = ir::withoutCasts(written);
  const auto operand = [&](size_t index) { return &ir::withoutCasts(value.operands[index]); };
  if (combining != Op::None) return DataStep{.to = &to, .from = {&to, &value}, .op = combining};
  if (literalOf(value) == 0 || (value.kind == ExprKind::Real && value.real == 0)) return DataStep{.to = &to};
  if (value.kind == ExprKind::Binary) return DataStep{.to = &to, .from = {operand(0), operand(1)}, .op = value.op};
  if (value.kind != ExprKind::Conditional) return DataStep{.to = &to, .from = {&value}};
  const Op extreme = extremeOf(*operand(0), *operand(1), *operand(2));
  return DataStep{.to = &to, .from = {operand(1), operand(2)}, .op = extreme};
}

std::optional<DataStep> singleStep(const ir::Stmt& stmt) {
  if (stmt.kind == ir::StmtKind::Declare && stmt.exprs.size() == 2)
    return assignment(stmt.exprs[0], Op::None, stmt.exprs[1]);
  if (stmt.kind == ir::StmtKind::Expression && stmt.exprs[0].kind == ExprKind::Assign)
    return assignment(stmt.exprs[0].operands[0], stmt.exprs[0].op, stmt.exprs[0].operands[1]);
  if (stmt.kind != ir::StmtKind::If || stmt.body.size() != 1 || !stmt.otherwise.empty()) return std::nullopt;
  auto step = singleStep(stmt.body.front());
  if (!step || step->from.size() != 1) return std::nullopt;
  step->op = extremeOf(stmt.exprs[0], *step->from[0], *step->to);
  step->from.push_back(step->to);
  return step;
}

/// Whether `place` is a variable, or with a `counter` its element, and so is what its base names.
bool isWhole(const ir::Expr& place, const ir::Expr* counter) {
  if (!baseOf(place) || !ir::isPlace(place)) return false;
  if (place.kind != ExprKind::Index)
    return !counter && (place.kind != ExprKind::Deref || isWhole(place.operands[0], nullptr));
  if (place.operands.size() != 2 || place.operands[0].kind == ExprKind::Index) return false;
  const ir::Expr& subscript = place.operands[1];
  if (counter) return ir::isSameExpr(subscript, *counter);
  return subscript.kind == ExprKind::Section &&
         std::ranges::all_of(subscript.operands, [](const ir::Expr& end) { return end.kind == ExprKind::Absent; });
}

std::optional<DataStep> memoryCopy(const ir::Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Expression || stmt.exprs[0].builtin != ir::Builtin::CopyMemory) return std::nullopt;
  const std::vector<ir::Expr>& arguments = stmt.exprs[0].operands;
  const auto variableAt = [](const ir::Expr& address) {
    return ir::placeAt(address) ? ir::placeAt(address) : &ir::withoutCasts(address);
  };
  const ir::Expr *to = variableAt(arguments[0]), *from = variableAt(arguments[1]);
  const ir::Expr& bytes = ir::withoutCasts(arguments[2]);
  if (!isWhole(*to, nullptr) || !isWhole(*from, nullptr) || bytes.op != Op::Multiply) return std::nullopt;
  for (const size_t side : {0, 1}) {
    if (literalOf(bytes.operands[side]) == edit::bufferElement(to->type)->size)
      return DataStep{&stmt, to, {from}, Op::None, &bytes.operands[1 - side]};
  }
  return std::nullopt;
}

}  // namespace

std::optional<DataStep> dataStepOf(const ir::Stmt& stmt) {
  if (auto copy = memoryCopy(stmt)) return copy;
  const auto loop = ir::plainLoop(stmt);
  const auto inner = loop ? activeStatements(loop->loop->body) : std::vector{&stmt};
  auto step = inner.size() == 1 ? singleStep(*inner.front()) : std::nullopt;
  if (!step || (loop && literalOf(*loop->first) != (stmt.kind == ir::StmtKind::Do ? 1 : 0))) return std::nullopt;
  const bool isReduction =
      step->op == Op::Add || step->op == Op::Multiply || step->op == Op::Min || step->op == Op::Max;
  const auto fits = [&](const ir::Expr* place) {
    return isWhole(*place, loop ? loop->variable : nullptr) && place->type->kind != ir::TypeKind::Pointer &&
           edit::bufferElement(place->type) == edit::bufferElement(step->to->type);
  };
  if ((step->from.size() == 2 && !isReduction) || !fits(step->to) || !std::ranges::all_of(step->from, fits) ||
      (loop && loop->includesLimit() != (stmt.kind == ir::StmtKind::Do)))
    return std::nullopt;
  step->stmt = &stmt;
  step->length = loop ? loop->limit : nullptr;
  return step;
}

}  // namespace mpils::rules
