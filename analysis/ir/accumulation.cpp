#include "analysis/ir/accumulation.h"

#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::ir {
namespace {

bool isFractional(Type type) { return isFloating(innermostElement(type)); }

Op familyOf(Op op) {
  using enum Op;
  if (op == Subtract) return Add;
  const bool folds = op == Add || op == Multiply || op == Min || op == Max || op == And || op == Or || op == BitAnd ||
                     op == BitOr || op == BitXor;
  return folds ? op : None;
}

/// Finds `place` among the operands of a chain of one operator.
std::optional<Accumulation> termIn(const Expr& chain, Op family, const Expr& place) {
  const Expr& bare = withoutCasts(chain);
  std::optional<Accumulation> found;
  if (isPlace(bare) && isSameExpr(bare, place)) found = {family, &bare};
  if (bare.kind == ExprKind::Binary && familyOf(bare.op) == family) {
    found = termIn(bare.operands[0], family, place);
    if (!found && bare.op != Op::Subtract) found = termIn(bare.operands[1], family, place);
  }
  if (found) found->isExact &= &withoutWidening(chain, place.type) == &bare;
  return found;
}

}  // namespace

const Expr& withoutWidening(const Expr& expr, Type kept) {
  const bool isHarmless = expr.kind == ExprKind::Cast && isFractional(expr.type) == isFractional(kept) &&
                          innermostElement(expr.type)->size >= innermostElement(kept)->size;
  return isHarmless ? withoutWidening(expr.operands.front(), kept) : expr;
}

std::optional<Accumulation> accumulationOf(const Expr& assignment) {
  if (!isAssignment(assignment)) return std::nullopt;
  const Expr& place = assignment.operands[0];
  const Expr& value = withoutCasts(assignment.operands[1]);
  const Op family = familyOf(assignment.op != Op::None        ? assignment.op
                             : value.kind == ExprKind::Binary ? value.op
                                                              : Op::None);
  if (family == Op::None) return std::nullopt;
  std::optional<Accumulation> found =
      assignment.op != Op::None ? Accumulation{family} : termIn(assignment.operands[1], family, place);
  if (!found || isFractional(place.type)) return found;
  const Type type = withoutWidening(assignment.operands[1], place.type).type;
  const bool survivesWrapping = family == Op::Add || family == Op::Multiply || family == Op::And || family == Op::Or;
  found->isExact &= !isFractional(type) && (!found->earlier || survivesWrapping || type->size <= place.type->size);
  return found;
}

std::optional<Accumulation> extremeChosenBy(const Expr& test, const Expr& taken, const Expr& kept) {
  const Expr& comparison = withoutCasts(test);
  if (comparison.kind != ExprKind::Binary || !isOrdering(comparison.op)) return std::nullopt;
  for (const size_t side : {0, 1}) {
    if (!isSameExpr(comparison.operands[side], kept) || !isSameExpr(comparison.operands[1 - side], taken)) continue;
    const Expr& mention = withoutWidening(comparison.operands[side], kept.type);
    const Type type = withoutCasts(taken).type;
    const bool isExact = isPlace(mention) && withoutWidening(taken, kept.type).kind != ExprKind::Cast &&
                         isFractional(type) == isFractional(kept.type) && type->size <= kept.type->size &&
                         (type->kind == TypeKind::Unsigned) == (kept.type->kind == TypeKind::Unsigned);
    return Accumulation{(comparison.op <= Op::LessEqual) == (side == 0) ? Op::Max : Op::Min, &mention, isExact};
  }
  return std::nullopt;
}

}  // namespace mpils::ir
