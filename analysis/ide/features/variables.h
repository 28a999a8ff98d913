// Tells whether two places in the code name one variable.
#pragma once

#include <optional>

#include "analysis/ir/program.h"
#include "analysis/ir/walk.h"

namespace mpils::features {

/// A local, a global or a field. A field counts as one variable, whichever object it is in.
struct Variable {
  ir::ExprKind kind = ir::ExprKind::Local;
  Name name;                               ///< Empty for a local.
  const ir::Function* function = nullptr;  ///< Of a local.
  int64_t index = 0;                       ///< Of a local.

  friend bool operator==(const Variable&, const Variable&) = default;
};

inline Variable localOf(const ir::Function& function, size_t index) {
  return {.function = &function, .index = static_cast<int64_t>(index)};
}

/// Empty unless the expression itself is a variable.
inline std::optional<Variable> variableOf(const ir::Site& site) {
  const ir::ExprKind kind = site.expr->kind;
  if (kind == ir::ExprKind::Local) return localOf(*site.function, site.expr->integer);
  if (kind == ir::ExprKind::Global || kind == ir::ExprKind::Member) return Variable{kind, site.expr->name};
  return std::nullopt;
}

/// The variable that is declared or used at an offset of the function's file.
inline std::optional<Variable> variableAt(const ir::PlacedFunction& placed, uint32_t offset) {
  const ir::Function& function = *placed;
  for (size_t index = 0; index < function.locals.size(); ++index) {
    const ir::Variable& local = function.locals[index];
    if (!local.isImplicit && placed.locate(local.span).contains(offset)) return localOf(function, index);
  }
  ir::Site innermost;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    const ir::Site site{&function, &expr};
    // The object of a field may share its span, as `this` and a COMMON block do.
    const bool isNew = !innermost || innermost.expr->span != expr.span;
    if (isNew && !expr.fromMacro && placed.locate(expr.span).contains(offset) && variableOf(site)) innermost = site;
  });
  return innermost ? variableOf(innermost) : std::nullopt;
}

}  // namespace mpils::features
