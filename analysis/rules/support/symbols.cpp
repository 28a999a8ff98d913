#include "analysis/rules/support/symbols.h"

#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {

using ir::ExprKind;
using ir::Op;
using ir::Poly;

Poly Symbols::fresh() {
  symbols_.emplace_back();
  return Poly::of(symbols_.size() - 1);
}

std::optional<Poly> Symbols::of(ir::Site value, const Override& override, int depth) {
  const ir::Expr& expr = ir::withoutCasts(*value.expr);
  value.expr = &expr;
  constexpr int deepest = 24;
  if (const auto number = ir::literalOf(expr))
    return Poly(*number).isTame() ? std::optional<Poly>(*number) : std::nullopt;
  if (depth > deepest) return std::nullopt;
  if (auto special = override ? override(value) : std::nullopt) return special;
  if (expr.kind == ExprKind::AddressOf) return of({value.function, &expr.operands.front()}, override, depth + 1);
  if (ir::isPlace(expr)) return ofVariable(value, override, depth);
  if (expr.kind != ExprKind::Binary || expr.op < Op::Add || expr.op > Op::Multiply) return std::nullopt;
  const auto left = of({value.function, &expr.operands[0]}, override, depth + 1);
  const auto right = left ? of({value.function, &expr.operands[1]}, override, depth + 1) : std::nullopt;
  if (!right) return std::nullopt;
  const Poly result = expr.op == Op::Add ? *left + *right : expr.op == Op::Subtract ? *left - *right : *left * *right;
  return result.isTame() ? std::optional(result) : std::nullopt;
}

std::optional<Poly> Symbols::ofVariable(ir::Site place, const Override& override, int depth) {
  const auto holder = flow::holderOf(place.function, *place.expr);
  if (!holder) return std::nullopt;
  const flow::NodeId node =
      place.expr->kind == ExprKind::Local ? facts_.cfg(*place.function).nodeOf(*place.expr) : flow::noNode;
  if (node != flow::noNode) {
    std::vector<const flow::Write*> writes = origins_.writesReaching(*holder, node);
    if (!holder->isParameter()) std::erase(writes, nullptr);
    if (writes.size() == 1 && writes[0] && writes[0]->kind == flow::Write::Kind::Value) {
      if (auto assigned = of({place.function, writes[0]->value}, override, depth + 1)) return assigned;
    }
  }
  std::vector<ir::Atom>& atoms = atoms_[*holder];
  const auto known = std::ranges::find_if(atoms, [&](ir::Atom atom) {
    const ir::Site other = symbols_[atom].site;
    const bool isOneFrame =
        other.function == place.function || place.expr->kind == ExprKind::Global || ir::isInCommon(*place.expr);
    return isOneFrame && ir::isSameExpr(*other.expr, *place.expr);
  });
  if (known != atoms.end()) return Poly::of(*known);
  atoms.push_back(symbols_.size());
  symbols_.push_back({place, *holder});
  return Poly::of(atoms.back());
}

bool Symbols::isSteady(const ir::Function& function, const Poly& value) const {
  const auto isSteadyPart = [&](const ir::Expr& part, const ir::Function* owner) {
    const auto holder = ir::isPlace(part) ? flow::holderOf(owner, part) : std::nullopt;
    if (!holder) return true;
    size_t count = holder->isParameter() ? 1 : 0;
    for (const flow::Write* write : origins_.writesTo(*holder)) {
      if (write->cause.function != &function) continue;
      if (write->kind == flow::Write::Kind::Computed) return false;
      const flow::Cfg& cfg = facts_.cfg(function);
      const flow::NodeId node = cfg.nodeOf(*write->cause.expr);
      const bool isLoan = write->kind == flow::Write::Kind::Passed || write->kind == flow::Write::Kind::Lent;
      if (node != flow::noNode && (!isLoan || !origins_.originsOf(*write).known.empty()))
        count += cfg.isInCycle(node) ? 2 : 1;
    }
    return count <= 1;
  };
  return std::ranges::all_of(value.atoms(), [&](ir::Atom atom) {
    const ir::Site site = symbols_[atom].site;
    bool steady = true;
    if (site)
      ir::forEachExpr(*site.expr, [&](const ir::Expr& part) { steady = steady && isSteadyPart(part, site.function); });
    return steady;
  });
}

}  // namespace mpils::rules
