#include "analysis/rules/argument/wrapper_types.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::TypeKind;

const ir::Expr& wholeOf(const ir::Expr& place) {
  return place.kind == ir::ExprKind::Index ? wholeOf(place.operands.front()) : place;
}

bool describes(const mpi::Constant& datatype, ir::Type element) {
  const bool isSameClass = (element->kind == TypeKind::Real && datatype.elementClass == mpi::ElementClass::Real) ||
                           (element->kind == TypeKind::Signed && datatype.elementClass == mpi::ElementClass::Signed);
  return isSameClass && datatype.bytes == element->size;
}

/// The dummy arguments that the buffer is, or that are copied to or from it.
std::vector<size_t> dummiesBehind(const ir::Function& function, const ir::Expr& buffer) {
  if (const auto dummy = parameterOf(function, buffer)) return {*dummy};
  std::vector<size_t> dummies;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    for (size_t side = 0; expr.kind == ir::ExprKind::Assign && side < 2; ++side) {
      const auto dummy = parameterOf(function, wholeOf(expr.operands[1 - side]));
      if (dummy && ir::isSameExpr(wholeOf(expr.operands[side]), buffer)) dummies.push_back(*dummy);
    }
  });
  return dummies;
}

/// Old code carves arrays of every type out of one, and hands arrays through under any type.
bool showsItsType(const ir::Function& function, const ir::Expr& place) {
  if (place.kind == ir::ExprKind::Index || parameterOf(function, place)) return false;
  const TypeKind kind = place.type->kind;
  return kind == TypeKind::Real || kind == TypeKind::Signed;
}

/// A flag that mpils wasn't told of may double the default kinds.
bool mayBe(ir::Type actual, ir::Type wanted) {
  return actual->kind == wanted->kind && (actual->size == wanted->size || (actual->size == 4 && wanted->size == 8));
}

void checkCallers(const Context& context, ir::Site transfer, size_t dummy, const mpi::Constant& datatype,
                  std::vector<Detection>& found) {
  const ir::Function& wrapper = *transfer.function;
  const ir::Type wanted = ir::innermostElement(wrapper.locals[dummy].type->element);
  if (!describes(datatype, wanted)) return;
  for (const ir::Site& call : context.facts.callersOf(wrapper)) {
    if (call.expr->kind != ir::ExprKind::Call || !isFortran(call.function->language) ||
        call.expr->operands.size() != wrapper.parameterCount ||
        call.expr->operands[dummy].kind != ir::ExprKind::AddressOf)
      continue;
    const ir::Expr& actual = call.expr->operands[dummy].operands.front();
    const ir::Stmt* stmt = context.facts.cfg(*call.function).stmtOf(*call.expr);
    if (!ir::isPlace(actual) || !showsItsType(*call.function, actual) || mayBe(actual.type, wanted) || !stmt ||
        !Values(context.facts).mayRun(*call.function, *stmt))
      continue;
    if (std::ranges::count(found, call, &Detection::site) > 0) continue;
    report(found, call, Severity::Warning,
           "`" + nameOf(context.program, *call.function, actual) + "` is " + ir::describe(actual.type) + ", but `" +
               wrapper.displayName.str() + "` takes " + ir::describe(wanted) + " there, and hands it to " +
               std::string(ir::routineOf(*transfer.expr)->name) + " as " + std::string(datatype.name));
  }
}

}  // namespace

void checkWrapperArguments(const Context& context, std::vector<Detection>& found) {
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const ir::Function& function = *call.function;
    if (!isFortran(function.language) || function.parameterCount == 0) continue;
    // A wrapper that branches may choose the call by a type code.
    const ir::Stmt* stmt = context.facts.cfg(function).stmtOf(*call.expr);
    if (!stmt || context.facts.cfg(function).parentOf(*stmt)) continue;
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      const ir::Expr* place = ir::placeAt(*buffer.address);
      const mpi::Constant* datatype = buffer.type ? ir::constantOf(*buffer.type) : nullptr;
      if (!place || !datatype) continue;
      for (const size_t dummy : dummiesBehind(function, wholeOf(*place)))
        checkCallers(context, call, dummy, *datatype, found);
    }
  }
}

}  // namespace mpils::rules
