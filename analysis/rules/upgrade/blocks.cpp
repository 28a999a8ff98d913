#include "analysis/rules/upgrade/blocks.h"

#include "analysis/rewrite/datatype.h"
#include "analysis/rules/support/exchange.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using rewrite::sameExpr;

struct Dimension {
  std::optional<int64_t> lower;
  std::optional<int64_t> extent;
  const ir::Expr* upper = nullptr;
};

/// From the type, the declaration, or the function's only ALLOCATE of the array.
std::vector<Dimension> dimensionsOf(Values& values, const ir::Function& function, const ir::Expr& array) {
  std::vector<Dimension> dimensions;
  for (const ir::Bound& bound : array.type->bounds) dimensions.push_back({bound.lower, bound.extent});
  const ir::Expr* base = baseOf(array);
  if (!dimensions.empty() || !base) return dimensions;
  std::span<const ir::Expr> sections;
  if (base->kind == ExprKind::Local) sections = function.locals[base->integer].dimensions;
  int allocations = 0;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    if (expr.builtin != ir::Builtin::AllocateArray || !sameExpr(expr.operands.front(), *base)) return;
    sections = std::span(expr.operands).subspan(1);
    ++allocations;
  });
  if (allocations > 1) return dimensions;
  for (const ir::Expr& section : sections) {
    const auto lower = section.operands[0].kind == ExprKind::Absent ? 1 : literalOf(section.operands[0]);
    const auto upper = onlyValue(values.of(function, section.operands[1]));
    dimensions.push_back(
        {lower, lower && upper ? std::optional(*upper - *lower + 1) : std::nullopt, &section.operands[1]});
  }
  return dimensions;
}

/// `offset` is in elements, after `origin` is taken off it.
std::optional<int64_t> inBlocks(Values& values, const ir::Function& function, const ir::Expr& offset, int64_t origin,
                                const ir::Expr& count) {
  const ir::Expr& bare = ir::withoutCasts(offset);
  const auto elements = onlyValue(values.of(function, bare)), size = onlyValue(values.of(function, count));
  if (elements && size && *size > 0)
    return (*elements - origin) % *size == 0 ? std::optional((*elements - origin) / *size) : std::nullopt;
  if (elements == origin) return 0;
  if (bare.kind != ExprKind::Binary) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const ir::Expr &one = bare.operands[side], &other = bare.operands[1 - side];
    if (bare.op == ir::Op::Add && origin != 0 && literalOf(one) == origin)
      return inBlocks(values, function, other, 0, count);
    if (bare.op == ir::Op::Multiply && origin == 0 && sameExpr(one, count))
      return onlyValue(values.of(function, other));
  }
  return std::nullopt;
}

std::optional<int64_t> blockInFortran(Values& values, const ir::Function& function, const ir::Expr& place,
                                      const ir::Expr& count) {
  const std::vector<Dimension> dimensions = dimensionsOf(values, function, place.operands.front());
  if (dimensions.size() + 1 != place.operands.size() || dimensions.size() > 2 || !dimensions.back().lower ||
      !dimensions[0].lower)
    return {};
  const ir::Expr& first =
      place.operands[1].kind == ExprKind::Section ? place.operands[1].operands[0] : place.operands[1];
  const bool isAtStart = first.kind == ExprKind::Absent || literalOf(first) == dimensions[0].lower;
  if (dimensions.size() == 1) return isAtStart ? 0 : inBlocks(values, function, first, *dimensions[0].lower, count);
  const Dimension& rows = dimensions[0];
  const bool isColumn = (rows.extent && rows.extent == onlyValue(values.of(function, count))) ||
                        (rows.lower == 1 && rows.upper && sameExpr(*rows.upper, count));
  const auto column = onlyValue(values.of(function, place.operands[2]));
  return isAtStart && isColumn && column ? std::optional(*column - *dimensions[1].lower) : std::nullopt;
}

/// The `array[offset]` or `array + offset` that the address is, or null.
const ir::Expr* offsetExpr(const ir::Expr& address) {
  const ir::Expr& inner = placeAt(address) ? *placeAt(address) : ir::withoutCasts(address);
  const bool isElement = inner.kind == ExprKind::Index && placeAt(address);
  return isElement || (inner.kind == ExprKind::Binary && inner.op == ir::Op::Add) ? &inner : nullptr;
}

}  // namespace

std::optional<int64_t> blockOf(const flow::Facts& facts, Values& values, const ir::Function& function,
                               const BufferArgument& buffer) {
  const ir::Expr* offset = offsetExpr(*buffer.address);
  const mpi::Constant* datatype = buffer.type ? values.constantOf(function, *buffer.type) : nullptr;
  if (!offset || !buffer.count || !datatype || !baseOf(*offset) || offsetExpr(offset->operands.front()) ||
      datatype->bytes != rewrite::bufferElement(offset->type)->size ||
      !isPassedInPlace(facts, function, *buffer.address))
    return std::nullopt;
  if (isFortran(function.language)) return blockInFortran(values, function, *offset, *buffer.count);
  if (offset->kind == ExprKind::Binary || offset->type->kind != ir::TypeKind::Array)
    return inBlocks(values, function, offset->operands[1], 0, *buffer.count);
  const bool isRow = onlyValue(values.of(function, *buffer.count)) == offset->type->size / datatype->bytes;
  return isRow ? onlyValue(values.of(function, offset->operands[1])) : std::nullopt;
}

std::string wholeArray(rewrite::Editor& editor, const BufferArgument& buffer) {
  const ir::Expr& array = ir::withoutCasts(offsetExpr(*buffer.address)->operands.front());
  if (array.builtin != ir::Builtin::VectorData || !placeAt(array.operands.front())) return editor.text(array);
  return editor.addressOf(*placeAt(array.operands.front()));
}

}  // namespace mpils::rules
