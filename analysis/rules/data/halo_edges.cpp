#include "analysis/rules/data/halo_edges.h"

#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/names_in_scope.h"

namespace mpils::rules {

using ir::Expr;
using ir::ExprKind;
using ir::Op;

std::string Edges::commText(const flow::Facts& facts) {
  const flow::Identity comm = facts.spreadOf(editor_.function(), element_).comm;
  return rules::commText(facts, editor_, comm.isKnown() ? comm : flow::Identity::world());
}

std::string Edges::position(const Expr& bound, int64_t offset) {
  const Expr& bare = ir::withoutCasts(bound);
  if (bare.kind == ExprKind::Integer && bare.name.empty()) return std::to_string(bare.integer + offset);
  if (offset == 0) return editor_.text(bare);
  return editor_.operand(bare) + (offset > 0 ? " + " : " - ") + std::to_string(std::abs(offset));
}

/// The array without its subscripts.
const Expr& Edges::array() const {
  const Expr* expr = &element_;
  while (expr->kind == ExprKind::Index || expr->kind == ExprKind::AddressOf) expr = &expr->operands[0];
  if (expr->builtin == ir::Builtin::VectorData && expr->operands[0].kind == ExprKind::AddressOf)
    return expr->operands[0].operands[0];
  return *expr;
}

/// The `n` of `u[(i - 1) * n + j]`.
std::string Edges::rowLength() {
  const Expr* found = nullptr;
  ir::forEachExpr(*subscriptsOf(element_).front(), [&](const Expr& expr) {
    for (size_t side = 0; !found && expr.kind == ExprKind::Binary && expr.op == Op::Multiply && side < 2; ++side) {
      const Expr& shifted = ir::withoutCasts(expr.operands[side]);
      if (!shifted.operands.empty() && ir::isSameExpr(shifted.operands[0], *stencil_.variable))
        found = &expr.operands[1 - side];
    }
  });
  if (!found) editor_.fail();
  return found ? editor_.operand(*found) : "";
}

Edges::Edge Edges::at(const std::string& index) {
  const std::string name = editor_.text(array());
  const size_t dimensions = subscriptsOf(element_).size();
  const bool isFortran = editor_.isFortran();
  if (dimensions == 1 && !stencil_.isFlat)
    return {isFortran ? name + "(" + index + ")" : "&" + name + "[" + index + "]", ""};
  if (dimensions == 1 && !isFortran) return {"&" + name + "[(" + index + ") * " + rowLength() + "]", rowLength()};
  const bool isSlowest = dimensions == 2 && stencil_.dimension == (isFortran ? 1 : 0) && !stencil_.isFlat;
  if (isSlowest && isFortran && stencil_.width == 1)
    return {name + "(:, " + index + ")", editor_.keyword("size") + "(" + name + ", 1)"};
  const ir::Type row = array().type->element;
  if (!isSlowest || isFortran || row->kind != ir::TypeKind::Array || row->size == 0) editor_.fail();
  return {name + "[" + index + "]", std::to_string(row->size / std::max<int64_t>(element_.type->size, 1))};
}

}  // namespace mpils::rules
