#include "analysis/frontend/fortran/lifting.h"

#include <algorithm>
#include <numeric>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/frontend/fortran/types.h"
#include "analysis/ir/walk.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;

namespace {

std::vector<Expr> dimensionsOf(Symbol& symbol) {
  const ir::Type type = typeOf(symbol);
  if (type->rank == 0 || !type->bounds.empty() || symbol.has(Pointer | Allocatable | Associated)) return {};
  std::vector<Expr> dimensions = lowerAll(*symbol.owner, symbol.declaration.dimensions);
  for (Expr& dimension : dimensions) {
    if (isAbsent(dimension.operands[0])) dimension.operands[0] = integer(1, integerType());
  }
  Expr& last = dimensions.back().operands[1];
  const bool isOldAssumedSize =
      symbol.isDummy && last.kind == ExprKind::Integer && last.integer == dimensions.back().operands[0].integer;
  // A BLOCK's bounds are evaluated when it is reached, which the IR can't say.
  if (isOldAssumedSize || symbol.owner->scope().kind == ScopeKind::Construct) last = {.span = last.span};
  return dimensions;
}

ir::Variable variableFor(Slot slot) {
  Symbol& symbol = *slot.symbol;
  const bool isMadeUp = symbol.name().str()[0] == '%';
  ir::Variable variable{.name = isMadeUp ? Name(symbol.name().str().substr(1)) : symbol.name(),
                        .type = localType(slot),
                        .isReference = slot.isCaptured || isPassedByReference(symbol) ||
                                       (symbol.has(Pointer | Allocatable) && !symbol.isProcedure()),
                        .isOptional = symbol.has(Optional),
                        .isVolatile = symbol.has(Volatile),
                        .isAsynchronous = symbol.has(Asynchronous),
                        .isImplicit = slot.isCaptured || isMadeUp};
  if (slot.isCaptured) return variable;
  variable.span = symbol.declaration.span;
  if (symbol.has(IntentIn)) variable.intent = symbol.has(IntentOut) ? ir::Intent::InOut : ir::Intent::In;
  if (!symbol.has(IntentIn) && symbol.has(IntentOut)) variable.intent = ir::Intent::Out;
  if (!symbol.isProcedure()) variable.dimensions = dimensionsOf(symbol);
  return variable;
}

/// Describing one local may bring in another, which its bounds name.
void describeLocals(Draft& draft) {
  std::vector<ir::Variable>& locals = draft.function.locals;
  while (locals.size() < draft.environment->slots.size())
    locals.push_back(variableFor(draft.environment->slots[locals.size()]));
}

std::vector<Symbol*> capturesOf(const Draft& draft) {
  std::vector<Symbol*> captures;
  for (const Slot& slot : draft.environment->slots) {
    if (slot.isCaptured) captures.push_back(slot.symbol);
  }
  std::ranges::sort(captures, {}, &Symbol::name);
  return captures;
}

template <class Visit>
void modifyFunction(ir::Function& function, Visit&& visit) {
  modifyExprs(function.body, visit);
  for (ir::Variable& local : function.locals) {
    for (Expr& dimension : local.dimensions) modifyExprs(dimension, visit);
  }
}

const Draft* calleeIn(std::span<Draft> family, const Expr& expr) {
  if (expr.kind != ExprKind::Call && expr.kind != ExprKind::FunctionRef) return nullptr;
  const auto callee = std::ranges::find(family, expr.name, [](const Draft& draft) { return draft.function.name; });
  return callee == family.end() ? nullptr : &*callee;
}

void spreadCaptures(std::span<Draft> family) {
  for (bool hasGrown = true; hasGrown;) {
    hasGrown = false;
    for (Draft& caller : family) {
      const size_t before = caller.environment->slots.size();
      modifyFunction(caller.function, [&](const Expr& expr) {
        const Draft* callee = calleeIn(family, expr);
        if (!callee) return;
        for (Symbol* symbol : capturesOf(*callee)) slotOf(*caller.environment, *symbol);
      });
      hasGrown |= caller.environment->slots.size() > before;
    }
  }
}

Expr hiddenArgument(Environment& caller, Symbol& symbol, ir::Span span) {
  const size_t index = slotOf(caller, symbol);
  const Slot& slot = caller.slots[index];
  Expr local{.kind = ExprKind::Local,
             .isImplicit = true,
             .span = span,
             .type = localType(slot),
             .integer = static_cast<int64_t>(index)};
  return addressOf(slot.isCaptured || isPassedByReference(symbol) ? deref(std::move(local)) : std::move(local));
}

void passCaptures(std::span<Draft> family, Draft& caller) {
  modifyFunction(caller.function, [&](Expr& expr) {
    const Draft* callee = calleeIn(family, expr);
    const std::vector<Symbol*> captures = callee ? capturesOf(*callee) : std::vector<Symbol*>();
    if (captures.empty()) return;
    if (expr.kind == ExprKind::FunctionRef) {
      // Whoever calls it through the pointer won't pass them.
      const ir::Type type = expr.type;
      expr = node(ExprKind::Unknown, std::move(expr));
      expr.type = type;
    }
    for (Symbol* symbol : captures)
      expr.operands.push_back(hiddenArgument(*caller.environment, *symbol, {expr.span.end, expr.span.end}));
  });
}

/// Dummies, then captures, then the rest as declared, whatever order they were first asked for in.
void renumber(Draft& draft) {
  const std::vector<Slot>& slots = draft.environment->slots;
  const std::vector<Symbol*>& dummies = draft.environment->dummies();
  ir::Function& function = draft.function;
  const auto key = [&](size_t index) {
    const Slot& slot = slots[index];
    const auto position = std::ranges::find(dummies, slot.symbol) - dummies.begin();
    const ir::Span span = function.locals[index].span;
    return std::tuple(position, !slot.isCaptured, span == ir::Span{}, span.begin, slot.symbol->name());
  };
  std::vector<size_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);

  std::vector<int64_t> numbers(slots.size());
  std::vector<ir::Variable> locals;
  for (const size_t index : order) {
    numbers[index] = locals.size();
    locals.push_back(std::move(function.locals[index]));
    function.parameterCount += slots[index].isCaptured || slots[index].symbol->isDummy;
  }
  function.locals = std::move(locals);
  modifyFunction(function, [&](Expr& expr) {
    if (expr.kind == ExprKind::Local) expr.integer = numbers[expr.integer];
    if (expr.kind == ExprKind::Deref) expr.integer = 0;
  });
}

}  // namespace

void finishProcedures(std::span<Draft> family) {
  for (Draft& draft : family) describeLocals(draft);
  if (family.size() > 1) spreadCaptures(family);
  for (Draft& draft : family) describeLocals(draft);
  for (Draft& draft : family) {
    if (family.size() > 1) passCaptures(family, draft);
    renumber(draft);
  }
}

}  // namespace mpils::fortran
