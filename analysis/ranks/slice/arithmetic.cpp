#include "analysis/ranks/slice/arithmetic.h"

#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::ExprKind;

constexpr size_t mostInputs = 64;
/// Shorter formulas outside loops may well work out a grid of ranks or a block's size.
constexpr size_t nodesOfLongFormula = 150;

bool isReal(const Expr& expr) { return ir::isFloating(expr.type->rank > 0 ? expr.type->element : expr.type); }

bool isOperation(const Expr& expr) {
  const bool isConditional = expr.op == ir::Op::And || expr.op == ir::Op::Or;
  return (expr.kind == ExprKind::Binary && !isConditional) || expr.kind == ExprKind::Unary ||
         expr.kind == ExprKind::Cast || expr.builtin == ir::Builtin::Pure;
}

/// Whether finding the place has no effects, and can't depend on a real number that the formula changes.
bool isSteady(const Expr& place) {
  return std::ranges::all_of(place.operands, [&](const Expr& part) {
    const bool isPlain = ir::isPlace(part) || isOperation(part) || part.kind == ExprKind::Integer ||
                         part.kind == ExprKind::AddressOf || part.kind == ExprKind::Section ||
                         part.kind == ExprKind::Absent || part.builtin == ir::Builtin::VectorData;
    const bool isItsArray = &part == place.operands.data() && place.kind == ExprKind::Index && part.type->rank > 0;
    return isPlain && (isItsArray || !isReal(part)) && isSteady(part);
  });
}

/// An element that a variable picks, or a Fortran array.
bool isBulk(const Expr& place) {
  if (place.type->rank > 0) return true;
  if (place.kind == ExprKind::Member) return isBulk(place.operands[0]);
  return place.kind == ExprKind::Index &&
         !std::all_of(place.operands.begin() + 1, place.operands.end(),
                      [](const Expr& subscript) { return ir::literalOf(subscript).has_value(); });
}

struct Reading {
  std::vector<const Expr*> places;
  size_t nodes = 0;
  bool calculates = false;

  /// False if `value` does anything but compute numbers from numbers.
  bool add(const Expr& value) {
    ++nodes;
    if (!isReal(value) && !ir::isInteger(value.type)) return false;
    if (ir::isPlace(value)) {
      places.push_back(&value);
      return isSteady(value);
    }
    if (value.kind == ExprKind::Real || value.kind == ExprKind::Integer) return true;
    calculates |= value.kind != ExprKind::Cast;
    return isOperation(value) && std::ranges::all_of(value.operands, [&](const Expr& operand) { return add(operand); });
  }
};

class FormulaBuilder {
 public:
  explicit FormulaBuilder(const boost::unordered_flat_set<int64_t>& dataLocals) : dataLocals_(dataLocals) {}

  /// False if the statement can't be part of it.
  bool add(const ir::Stmt& stmt) {
    const bool declares = stmt.kind == ir::StmtKind::Declare && stmt.exprs.size() == 2;
    if (!declares && (stmt.kind != ir::StmtKind::Expression || stmt.exprs[0].kind != ExprKind::Assign)) return false;
    const std::vector<Expr>& sides = declares ? stmt.exprs : stmt.exprs[0].operands;
    const Expr& target = sides[0];
    // Assigning to a whole allocatable array may give it another shape.
    const bool mayReallocate = target.kind == ExprKind::Deref && target.type->rank > 0;
    Reading reading;
    if (!isReal(target) || !ir::isPlace(target) || !isSteady(target) || mayReallocate || !reading.add(sides[1]))
      return false;
    if (!declares && stmt.exprs[0].op != ir::Op::None) {
      reading.places.push_back(&target);
      reading.calculates = true;
    }
    if (formula.inputs.size() + reading.places.size() > mostInputs) return false;

    Formula::Result result{&target, 0, reading.places.empty() ? &sides[1] : nullptr};
    for (const Expr* place : reading.places) result.inputs |= inputsBehind(*place);
    if (const auto earlier = findResult(target); earlier != formula.results.end()) formula.results.erase(earlier);
    formula.results.push_back(result);
    ++formula.count;
    nodes += reading.nodes;
    calculatesOnData |= reading.calculates && (result.inputs & dataInputs_) != 0;
    return true;
  }

  Formula formula;
  size_t nodes = 0;
  bool calculatesOnData = false;

 private:
  std::vector<Formula::Result>::iterator findResult(const Expr& place) {
    return std::ranges::find_if(formula.results,
                                [&](const auto& result) { return ir::isSameExpr(*result.place, place); });
  }

  uint64_t inputsBehind(const Expr& read) {
    if (const auto result = findResult(read); result != formula.results.end()) return result->inputs;
    auto input = std::ranges::find_if(formula.inputs, [&](const Expr* each) { return ir::isSameExpr(*each, read); });
    if (input == formula.inputs.end()) input = formula.inputs.insert(input, &read);
    const uint64_t bit = uint64_t{1} << (input - formula.inputs.begin());
    if (isReal(read) && (isBulk(read) || (read.kind == ExprKind::Local && dataLocals_.contains(read.integer))))
      dataInputs_ |= bit;
    return bit;
  }

  const boost::unordered_flat_set<int64_t>& dataLocals_;
  uint64_t dataInputs_ = 0;
};

}  // namespace

FormulaFinder::Found FormulaFinder::at(std::span<const ir::Stmt> statements, bool isInSweep) {
  FormulaBuilder builder(dataLocals_);
  for (const ir::Stmt& stmt : statements) {
    if (!builder.add(stmt)) break;
  }
  const size_t count = std::max<size_t>(builder.formula.count, 1);
  if (builder.formula.count == 0 || (!(isInSweep && builder.calculatesOnData) && builder.nodes < nodesOfLongFormula))
    return {count};
  for (const Formula::Result& result : builder.formula.results) {
    if (result.place->kind == ExprKind::Local && !result.constant) dataLocals_.insert(result.place->integer);
  }
  return {count, std::move(builder.formula)};
}

}  // namespace mpils::ranks
