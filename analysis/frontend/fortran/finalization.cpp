#include "analysis/frontend/fortran/finalization.h"

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/calls.h"
#include "analysis/frontend/fortran/storage.h"

namespace mpils::fortran {
namespace {

/// A type may hold an allocatable component of its own type.
constexpr int deepestComponent = 3;

void addFinalCalls(Environment& environment, const ir::Expr& object, int depth, std::vector<ir::Stmt>& out);

void addFinalCallsIfAllocated(Environment& environment, const ir::Expr& object, int depth, std::vector<ir::Stmt>& out) {
  if (!isPointerEntity(object)) return addFinalCalls(environment, object, depth, out);
  std::vector<ir::Stmt> calls;
  addFinalCalls(environment, object, depth, calls);
  const ir::Expr pointer = pointerOf(object);
  for (ir::Stmt& call : calls) {
    out.push_back(
        implicitIf(binary(ir::Op::NotEqual, pointer, integer(0, pointer.type), typeOfKind(ir::TypeKind::Bool, 4)),
                   std::move(call)));
  }
}

/// In the standard's order: the type's own procedure, then its components, then its parent.
void addFinalCalls(Environment& environment, const ir::Expr& object, int depth, std::vector<ir::Stmt>& out) {
  const RecordLayout* layout = layoutOf(environment.project(), ir::innermostElement(object.type));
  for (; layout; layout = layout->parent) {
    if (auto call = callFinal(*layout, object)) out.push_back(implicitStatement(std::move(*call)));
    if (object.type->rank > 0 || depth == deepestComponent) continue;
    const size_t inherited = layout->parent ? layout->parent->components.size() : 0;
    for (const Component& component : std::span(layout->components).subspan(inherited)) {
      const Declaration& declaration = *component.declaration;
      if (declaration.type.base != BaseType::Derived || (declaration.attributes & Pointer)) continue;
      ir::Expr member = node(ir::ExprKind::Member, object);
      member.type = componentType(component);
      member.name = declaration.name;
      member.integer = component.offset;
      addFinalCallsIfAllocated(environment, throughPointer(std::move(member), declaration.attributes), depth + 1, out);
    }
  }
}

void placeAt(std::span<ir::Stmt> code, int32_t offset) {
  for (ir::Stmt& stmt : code) {
    stmt.span = {offset, offset};
    for (ir::Expr& expr : stmt.exprs) {
      relocate(expr, stmt.span);
      modifyExprs(expr, [](ir::Expr& part) { part.isImplicit = true; });
    }
    placeAt(stmt.body, offset);
  }
}

}  // namespace

void finalize(Environment& environment, const ir::Expr& object, std::vector<ir::Stmt>& out) {
  addFinalCalls(environment, object, 0, out);
}

void finalizeVariables(Environment& scope, int32_t offset, std::vector<ir::Stmt>& out) {
  if (scope.scope().kind == ScopeKind::Program) return;
  const size_t first = out.size();
  for (size_t index = 0; index < scope.symbols().size(); ++index) {
    Symbol& symbol = *scope.symbols()[index];
    if (symbol.declaration.type.base != BaseType::Derived || !symbol.isData() || symbol.isDummy ||
        symbol.has(Pointer | Parameter | Associated) || &symbol == scope.procedure().result())
      continue;
    // A trial on a stand-in leaves the variables of types without FINAL unplaced, as their first use numbers them.
    std::vector<ir::Stmt> trial;
    addFinalCalls(scope, {.kind = ir::ExprKind::Local, .type = typeOf(symbol)}, 0, trial);
    if (!trial.empty() && storageOf(symbol).kind == ir::ExprKind::Local)
      addFinalCallsIfAllocated(scope, placeOf(scope, symbol, {}), 0, out);
  }
  placeAt(std::span(out).subspan(first), offset);
}

}  // namespace mpils::fortran
