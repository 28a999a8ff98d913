#include "analysis/flow/pointers.h"

#include "analysis/flow/names.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;

namespace {

void addValue(const Names& names, const Region* pointer, const Expr& value, PointerFacts& facts) {
  const Expr& bare = ir::withoutCasts(value);
  if (bare.kind != ir::ExprKind::Conditional) return facts.add(pointer, names.targetOf(bare));
  addValue(names, pointer, bare.operands[1], facts);
  addValue(names, pointer, bare.operands[2], facts);
}

void addSwap(const Names& names, const Expr& swap, PointerFacts& facts) {
  const Region* left = names.targetOf(swap.operands[0]);
  const Region* right = names.targetOf(swap.operands[1]);
  if (!left || left->type->kind != ir::TypeKind::Pointer) return;
  facts.add(left, regions::target(right));
  facts.add(right, regions::target(left));
}

void addArguments(const Names& names, const Expr& call, const Summary& callee, PointerFacts& facts) {
  for (const Region* parameter : callee.parameters) {
    if (parameter->type->kind != ir::TypeKind::Pointer) continue;
    const Expr* argument = Names::argumentFor(call, parameter->local);
    if (argument) addValue(names, parameter, *argument, facts);
    if (!argument) facts.add(parameter, names.fromCallee(call, callee, regions::target(parameter)));
  }
}

}  // namespace

void PointerFacts::add(const Region* pointer, const Region* target) {
  if (pointer && !isNothing(pointer) && !isNothing(target)) constraints.push_back({pointer, target});
}

void PointerFacts::add(const PointerFacts& more) {
  constraints.insert(constraints.end(), more.constraints.begin(), more.constraints.end());
  freshLocals.insert(freshLocals.end(), more.freshLocals.begin(), more.freshLocals.end());
}

PointerFacts pointerFactsOf(const Bindings& bindings, const Globals& globals) {
  const Names names(bindings, globals);
  PointerFacts facts;
  for (const Store& store : bindings.stores) {
    if (!isAddress(*store.value) && !(store.place && isPointer(*store.place))) continue;
    addValue(names, store.place ? names.regionOf(*store.place) : regions::result(names.function()), *store.value,
             facts);
  }
  ir::forEachExpr(names.function().body, [&](const Expr& expr) {
    if (expr.builtin == ir::Builtin::Swap && expr.operands.size() == 2) addSwap(names, expr, facts);
    if (const Summary* callee = names.summaryOf(expr)) addArguments(names, expr, *callee, facts);
  });
  boost::unordered_flat_set<std::pair<const Region*, const Region*>> seen;
  std::erase_if(facts.constraints, [&](const auto& each) { return !seen.emplace(each.pointer, each.target).second; });
  for (const Binding& local : bindings.locals) {
    if (local.isFresh) facts.freshLocals.push_back(local.region);
  }
  return facts;
}

}  // namespace mpils::flow
