#include "analysis/workspace/wrappers.h"

#include <algorithm>

#include "analysis/mpi/constant.h"
#include "analysis/workspace/symbols.h"

namespace mpils::workspace {
namespace {

using ir::Expr;
using ir::ExprKind;
using Kind = Wrapper::Argument::Kind;

/// Fortran passes everything by address, whereas an MpiCall takes values where C does.
Expr valueAt(const Expr& address) {
  if (address.kind == ExprKind::AddressOf) return address.operands.front();
  if (address.type->kind != ir::TypeKind::Pointer) return address;
  return {.kind = ExprKind::Deref,
          .isImplicit = true,
          .span = address.span,
          .type = address.type->element,
          .operands = {address}};
}

Expr operandFor(const Wrapper::Argument& argument, const Expr& call, bool needsValue) {
  Expr made{.fromMacro = true, .span = call.span};
  if (argument.kind == Kind::Passed && static_cast<size_t>(argument.value) < call.operands.size()) {
    const Expr& passed = call.operands[argument.value];
    return needsValue ? valueAt(passed) : passed;
  }
  if (argument.kind == Kind::Integer || argument.kind == Kind::Constant) {
    const auto handle = argument.kind == Kind::Constant ? mpi::constant(argument.value).handle : mpi::HandleKind::None;
    made.kind = argument.kind == Kind::Integer ? ExprKind::Integer : ExprKind::MpiConstant;
    made.type = handle == mpi::HandleKind::None ? ir::scalarType(ir::TypeKind::Signed, 4) : ir::handleType(handle);
    made.integer = argument.value;
  }
  return made;
}

Expr expansionOf(const Expr& call, const Wrapper& wrapper, Language language) {
  const mpi::Routine& routine = mpi::routine(wrapper.routine);
  Expr result{
      .kind = ExprKind::MpiCall, .fromMacro = true, .span = call.span, .type = call.type, .integer = routine.id};
  int64_t passedCount = 0;
  for (const mpi::Parameter& parameter : routine.parameters) {
    if (isFortran(language) && parameter.onlyInC) {
      result.operands.push_back({.kind = ExprKind::Absent});
      continue;
    }
    const Wrapper::Argument argument = wrapper.arguments.empty() ? Wrapper::Argument{Kind::Passed, passedCount++}
                                                                 : wrapper.arguments[result.operands.size()];
    result.operands.push_back(operandFor(argument, call, isFortran(language) && !parameter.isAddress()));
  }
  if (isFortran(language) && routine.returnsErrorCode) {
    result.operands.push_back(
        operandFor({wrapper.arguments.empty() ? Kind::Passed : Kind::Unknown, passedCount}, call, false));
  }
  return result;
}

struct Expander {
  std::span<const Wrapper> wrappers;
  Language language;

  void expand(Expr& expr) const {
    for (Expr& operand : expr.operands) expand(operand);
    if (expr.kind != ExprKind::Call) return;
    const Word word = wordOfLinkName(expr.name);
    const auto wrapper = std::ranges::find(wrappers, word, [](const Wrapper& each) { return wordOf(each.name); });
    if (wrapper != wrappers.end()) expr = expansionOf(expr, *wrapper, language);
  }

  void expand(std::vector<ir::Stmt>& body) const {
    for (ir::Stmt& stmt : body) {
      for (Expr& expr : stmt.exprs) expand(expr);
      stmt.fromMacro |= !stmt.exprs.empty() && stmt.exprs[0].kind == ExprKind::MpiCall && stmt.exprs[0].fromMacro;
      expand(stmt.body);
      expand(stmt.otherwise);
    }
  }
};

}  // namespace

std::shared_ptr<const ir::Unit> expandWrappers(std::shared_ptr<const ir::Unit> unit,
                                               std::span<const Wrapper> wrappers) {
  if (wrappers.empty()) return unit;
  auto result = std::make_shared<ir::Unit>(*unit);
  for (auto& function : result->functions) {
    ir::Function expanded = *function;
    Expander{wrappers, function->language}.expand(expanded.body);
    function.function = ir::intern(std::move(expanded));
  }
  return result;
}

}  // namespace mpils::workspace
