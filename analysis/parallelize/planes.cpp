// `u[2][N][N]` and `position(n, 3)` are a few arrays under one name: time levels or components. Each is an object of
// its own, and an integer that chooses among them, such as `current`, tells states apart just as a pointer does.
#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"

namespace mpils::parallelize {

using ir::Expr;
using ir::ExprKind;

void Interpreter::findSelectors(const ir::Function& function) {
  std::vector<const Expr*> selectors, counters;
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    if (const auto counted = ir::isLoop(stmt) ? facts_.cfg(function).countedLoop(stmt) : std::nullopt)
      counters.push_back(counted->variable);
  });
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    if (expr.kind != ExprKind::Index) return;
    const ir::Type array = expr.operands[0].type;
    const bool hasRows = isFortran(function.language)
                             ? array->rank > 1
                             : expr.type->kind == ir::TypeKind::Array ||
                                   (isFewScalars(array) && expr.type->kind == ir::TypeKind::Pointer);
    if (!hasRows) return;
    ir::forEachExpr(isFortran(function.language) ? expr.operands.back() : expr.operands[1], [&](const Expr& part) {
      if (part.kind == ExprKind::Local || part.kind == ExprKind::Global) selectors.push_back(&part);
    });
  });
  const auto isAmong = [](const Expr& variable, const std::vector<const Expr*>& list) {
    return std::ranges::any_of(list, [&](const Expr* other) { return ir::isSameExpr(variable, *other); });
  };
  // One that counts up would make a state for each value.
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    const bool assigns = expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign;
    const Expr* sum = assigns ? &ir::withoutCasts(expr.operands[1]) : nullptr;
    if (assigns &&
        (expr.op == ir::Op::Add || (sum->op == ir::Op::Add && ir::isSameExpr(sum->operands[0], expr.operands[0]))))
      counters.push_back(expr.operands.data());
  });
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    const bool isVariable = expr.kind == ExprKind::Local || expr.kind == ExprKind::Global;
    if (isVariable && ir::isInteger(expr.type) && isAmong(expr, selectors) && !isAmong(expr, counters))
      selectors_.insert(&expr);
  });
}

std::vector<ObjectId> Interpreter::planesOf(ObjectId id) {
  const Object& whole = memory()[id];
  if (!whole.isArray || whole.isPlane || !whole.bytes) return {};
  std::optional<int64_t> count;
  const ir::Type row = whole.type->element;
  if (whole.shape.size() > 1 && whole.shape.back().extent) count = symbols().number(*whole.shape.back().extent);
  if (whole.type->kind == ir::TypeKind::Array && row->kind == ir::TypeKind::Array && row->size > 0 &&
      whole.type->size > 0)
    count = whole.type->size / row->size;
  const auto bytes = count > 0 && count <= fewIterations ? symbols().exactQuotient(*whole.bytes, *count) : std::nullopt;
  std::vector<ObjectId> planes;
  for (int64_t index = 0; bytes && index < *count; ++index) {
    Object& plane = memory()[planes.emplace_back(memory().obtain(Memory::memberKey(id, index), whole.name, {}))];
    plane.isArray = plane.isPlane = true;
    plane.isIrregular |= whole.isIrregular;
    plane.whole = id;
    plane.bytes = bytes;
    plane.depth = whole.depth;
    plane.shape.assign(whole.shape.begin(), whole.shape.end() - (whole.shape.empty() ? 0 : 1));
  }
  return planes;
}

/// Narrows the start of an array to the plane with that number, or without a number to any plane.
bool Interpreter::enterPlane(Pointer& place, const std::optional<Poly>& number, const Poly& planeBytes) {
  const std::vector<ObjectId> planes =
      place.isExact() && *place.offset == 0 ? planesOf(place.objects.front()) : std::vector<ObjectId>();
  if (planes.empty() || !symbols().equal(*memory()[planes.front()].bytes, planeBytes)) return false;
  const auto index = number ? symbols().number(*number) : std::nullopt;
  place.objects = index >= 0 && index < std::ssize(planes) ? std::vector{planes[*index]} : planes;
  std::ranges::sort(place.objects);
  place.window.reset();
  return true;
}

/// Takes the last subscript of a Fortran array, if it chooses planes, and leaves the shape one dimension shorter.
void Interpreter::enterPlaneInFortran(Pointer& place, const Expr& element) {
  const Expr& last = element.operands.back();
  if (place.shape.size() < 2 || place.shape.size() + 1 != element.operands.size()) return;
  const auto count = elementCount({place.shape.begin(), place.shape.end() - 1});
  const bool isOne = last.kind != ExprKind::Section && last.type->rank == 0;
  const auto number = isOne ? std::optional(integer(last) - place.shape.back().lower) : std::nullopt;
  if (count && enterPlane(place, number, *count * ir::innermostElement(element.operands[0].type)->size))
    place.shape.pop_back();
}

}  // namespace mpils::parallelize
