#include "analysis/frontend/fortran/statements.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/calls.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/finalization.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/io.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/ir/walk.h"

namespace mpils::fortran {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;
using ir::TypeKind;

namespace {

using Body = std::vector<Stmt>;

/// A statement's own fields, without its expressions and bodies.
Stmt frameOf(const Stmt& stmt) {
  return {.kind = stmt.kind,
          .fromMacro = stmt.fromMacro,
          .isImplicit = stmt.isImplicit,
          .bodyIsBare = stmt.bodyIsBare,
          .otherwiseIsBare = stmt.otherwiseIsBare,
          .span = stmt.span,
          .bodySpan = stmt.bodySpan,
          .otherwiseSpan = stmt.otherwiseSpan,
          .label = stmt.label};
}

bool hasEffects(const Expr& expr) {
  bool found = false;
  ir::forEachExpr(expr, [&](const Expr& part) {
    found |= part.kind == ExprKind::Call || part.kind == ExprKind::IndirectCall || part.kind == ExprKind::MpiCall ||
             part.kind == ExprKind::Unknown || (part.kind == ExprKind::Builtin && part.builtin != Builtin::Pure);
  });
  return found;
}

Expr nullFor(const Expr& pointer) {
  Expr null = integer(0, pointer.type);
  null.span = pointer.span;
  null.isImplicit = true;
  return null;
}

Expr setToNull(const Expr& pointer) { return assign(pointer, nullFor(pointer)); }

Expr inquiry(std::string_view name, const Expr& array, std::optional<size_t> dimension) {
  Expr result = builtin(Builtin::Pure, name, {array}, integerType());
  if (dimension) result.operands.push_back(integer(*dimension + 1, integerType()));
  result.span = array.span;
  result.isImplicit = true;
  return result;
}

/// The Sections that give an array the shape of `model`. None if that is unknown.
std::vector<Expr> shapeLike(const Expr& model) {
  std::vector<Expr> sections;
  const ir::Type type = model.type;
  for (const ir::Bound& bound : type->bounds) {
    sections.push_back(
        section(integer(bound.lower, integerType()), integer(bound.lower + bound.extent - 1, integerType())));
  }
  if (!sections.empty() || hasEffects(model)) return sections;
  const bool keepsBounds = model.kind != ExprKind::Index && ir::isPlace(model);
  for (size_t i = 0; i < type->rank; ++i) {
    sections.push_back(keepsBounds ? section(inquiry("lbound", model, i), inquiry("ubound", model, i))
                                   : section(integer(1, integerType()), inquiry("size", model, i)));
  }
  return sections;
}

Expr allocation(const Expr& place, std::vector<Expr> sections) {
  Expr pointer = pointerOf(place);
  const ir::Type type = pointer.type;
  sections.insert(sections.begin(), std::move(pointer));
  Expr result = builtin(Builtin::AllocateArray, "allocate", std::move(sections), type);
  result.span = place.span;
  return result;
}

void lowerStatus(Environment& environment, const Expr& statement, Body& out) {
  const Expr* status = specifier(statement, "stat");
  if (status) out.push_back(implicitStatement(assign(lowerTarget(environment, *status), integer(0, integerType()))));
}

void lowerAllocate(Environment& environment, const Expr& allocate, Body& out) {
  const Expr* source = specifier(allocate, "source");
  const Expr* mold = source ? source : specifier(allocate, "mold");
  const Expr* typeName = specifier(allocate, "type");
  const Expr model = mold ? lower(environment, *mold) : absent();
  const ir::Type element = typeName ? resolveType(environment, {.base = BaseType::Derived, .name = typeName->name})
                                    : ir::innermostElement(model.type);
  for (const Expr& object : allocate.operands) {
    if (object.kind != ExprKind::Apply) continue;
    const Expr place = lowerTarget(environment, object.operands[0]);
    std::vector<Expr> sections = lowerAll(environment, std::span(object.operands).subspan(1));
    for (Expr& one : sections) {
      if (isAbsent(one.operands[0])) one.operands[0] = integer(1, integerType());
    }
    Expr call = allocation(place, sections.empty() ? shapeLike(model) : std::move(sections));
    if (element->kind == TypeKind::Record) call.type = ir::pointerTo(arrayOf(element, place.type->rank));
    out.push_back(statement(std::move(call)));
    if (source) out.push_back(implicitStatement(assign(place, model)));
  }
  lowerStatus(environment, allocate, out);
}

void lowerDeallocate(Environment& environment, const Expr& deallocate, Body& out) {
  for (const Expr& object : deallocate.operands) {
    if (object.kind == ExprKind::Keyword) continue;
    const Expr target = lowerTarget(environment, object);
    const Expr pointer = pointerOf(target);
    finalize(environment, target, out);
    out.push_back(statement(builtin(Builtin::Free, "deallocate", {pointer})));
    out.back().exprs[0].span = pointer.span;
    out.push_back(implicitStatement(setToNull(pointer)));
  }
  lowerStatus(environment, deallocate, out);
}

Expr lowerPointerAssignment(Environment& environment, const Expr& assignment) {
  Expr pointer = pointerOf(lowerTarget(environment, assignment.operands[0]));
  Expr target = lower(environment, assignment.operands[1]);
  if (isAbsent(target)) return setToNull(pointer);
  if (target.type->kind != TypeKind::Pointer) target = addressOf(std::move(target));
  if (assignment.operands.size() > 2) {
    // The IR can't give a pointer other bounds than its target's.
    target = node(ExprKind::Unknown, std::move(target));
    target.type = pointer.type;
  }
  return assign(std::move(pointer), std::move(target));
}

/// An Assign fits an ALLOCATABLE array to its value by itself, but not a scalar.
Stmt allocateOnAssignment(const Expr& place) {
  const Expr pointer = pointerOf(place);
  return implicitIf(binary(ir::Op::Equal, pointer, nullFor(pointer), typeOfKind(TypeKind::Bool, 4)),
                    statement(allocation(place, {})));
}

/// An Assign copies a record's pointers, whereas Fortran gives the copy allocatable components of its own.
void copyAllocatables(Environment& environment, const Expr& copy, const Expr& original, Body& out) {
  constexpr size_t maxStatements = 64;
  const RecordLayout* layout = layoutOf(environment.project(), copy.type);
  for (const Component& component : layout ? std::span(layout->components) : std::span<const Component>()) {
    const Declaration& declaration = *component.declaration;
    const bool isAllocatable = declaration.attributes & Allocatable;
    if ((!isAllocatable && component.type->kind != TypeKind::Record) || out.size() >= maxStatements) continue;
    const Expr to = selectComponent(environment, copy, declaration.name, copy.span);
    const Expr from = selectComponent(environment, original, declaration.name, original.span);
    if (!isAllocatable) {
      copyAllocatables(environment, to, from, out);
      continue;
    }
    const Expr pointer = pointerOf(from);
    Expr isAllocated = binary(ir::Op::NotEqual, pointer, nullFor(pointer), typeOfKind(TypeKind::Bool, 4));
    out.push_back(implicitIf(std::move(isAllocated), statement(allocation(to, shapeLike(from)))));
    out.back().body.push_back(implicitStatement(assign(to, from)));
  }
}

void associate(Environment& outer, Environment& inner, Symbol& symbol, Body& out) {
  Expr value = lower(outer, symbol.declaration.initialiser);
  const TypeSpec& guard = symbol.declaration.type;
  symbol.type = guard.base == BaseType::None ? value.type : arrayOf(resolveType(outer, guard), value.type->rank);
  const bool isWholeVariable = symbol.declaration.initialiser.kind == ExprKind::Identifier && symbol.type == value.type;
  if (symbol.has(Selector) ? !hasEffects(value) : isWholeVariable) {
    symbol.value = std::move(value);
    return;
  }
  if (symbol.has(Selector) || !ir::isPlace(value)) symbol.declaration.attributes |= Value;
  Expr local = storageOf(symbol);
  local.span = symbol.declaration.span;
  if (symbol.has(Value) && value.type->rank > 0 && value.type->bounds.empty()) {
    symbol.declaration.attributes &= ~Value;
    local.type = localType(inner.procedure().slots[local.integer]);
  }
  out.push_back(
      implicitStatement(assign(std::move(local), symbol.has(Value) ? std::move(value) : addressOf(std::move(value)))));
}

std::vector<Expr> placesAmong(Environment& environment, const std::vector<Expr>& words) {
  std::vector<Expr> places;
  for (const Expr& word : words) {
    Symbol* symbol = environment.find(word.name);
    const bool isVariable = symbol && symbol->owner && symbol->isData() && !symbol->has(Parameter);
    if (!isVariable) continue;
    if (Expr place = lower(environment, word); ir::isPlace(place)) places.push_back(std::move(place));
  }
  return places;
}

void lowerAssignment(Environment& environment, const Expr& assignment, Body& out) {
  std::vector<Expr> sides;
  sides.push_back(lowerTarget(environment, assignment.operands[0]));
  sides.push_back(lower(environment, assignment.operands[1]));
  const auto isRecord = [](const Expr& side) { return ir::innermostElement(side.type)->kind == TypeKind::Record; };
  if (std::ranges::any_of(sides, isRecord)) {
    if (auto call = callOperator(environment, Name("assignment(=)"), sides))
      return out.push_back(statement(std::move(*call)));
  }
  const Expr& place = sides[0];
  if (!ir::isPlace(place)) {
    out.push_back({.kind = StmtKind::Opaque});
    return;
  }
  const bool isAllocatable = place.kind == ExprKind::Deref && place.integer == ByAllocatable;
  if (isAllocatable && place.type->rank == 0) out.push_back(allocateOnAssignment(place));
  Body copies;
  if (ir::isPlace(sides[1]) && place.type == sides[1].type && !hasEffects(place) && !hasEffects(sides[1])) {
    copyAllocatables(environment, place, sides[1], copies);
  }
  out.push_back(statement(assign(std::move(sides[0]), std::move(sides[1]))));
  std::ranges::move(copies, std::back_inserter(out));
}

void lowerAction(Environment& environment, const Stmt& stmt, Body& out) {
  const Expr& expr = stmt.exprs[0];
  const size_t first = out.size();
  if (expr.kind == ExprKind::Assign && expr.name.empty()) {
    lowerAssignment(environment, expr, out);
  } else if (expr.kind == ExprKind::Assign) {
    out.push_back(statement(lowerPointerAssignment(environment, expr)));
  } else if (expr.builtin == Builtin::AllocateArray) {
    lowerAllocate(environment, expr, out);
  } else if (expr.builtin == Builtin::Free) {
    lowerDeallocate(environment, expr, out);
  } else if (expr.builtin == Builtin::Input || expr.builtin == Builtin::Output ||
             expr.builtin == Builtin::FileControl) {
    lowerTransfer(environment, expr, out);
  } else {
    out.push_back(statement(lower(environment, expr)));
  }
  bool hasOwner = stmt.isImplicit;
  for (Stmt& part : std::span(out).subspan(first)) {
    part.span = stmt.span;
    part.fromMacro = stmt.fromMacro;
    if (part.isImplicit) continue;
    part.isImplicit = std::exchange(hasOwner, true);
    if (part.isImplicit || part.exprs.empty()) continue;
    part.exprs[0].span = expr.span;
    part.exprs[0].fromMacro = expr.fromMacro;
  }
}

void lowerConstruct(Environment& environment, const Stmt& stmt, Body& out) {
  Environment& inner = environment.child(environment.procedure().scope().constructs[stmt.exprs[0].integer]);
  Stmt block = frameOf(stmt);
  for (size_t i = 0; i < inner.symbols().size(); ++i) {
    if (inner.symbols()[i]->has(Associated)) associate(environment, inner, *inner.symbols()[i], block.body);
  }
  lowerBody(inner, stmt.body, block.body);
  finalizeVariables(inner, stmt.bodySpan.end, block.body);
  // SELECT CASE and its like need no Block unless they keep their selector in a variable.
  const bool isWrapper = stmt.isImplicit && stmt.bodyIsBare && block.body.size() == 1;
  out.push_back(std::move(isWrapper ? block.body[0] : block));
}

void lowerStatement(Environment& environment, const Stmt& stmt, Body& out) {
  if (stmt.kind == StmtKind::Expression) return lowerAction(environment, stmt, out);
  if (stmt.kind == StmtKind::Block && !stmt.exprs.empty()) return lowerConstruct(environment, stmt, out);
  if (stmt.kind == StmtKind::Return) finalizeVariables(environment.procedure(), stmt.span.begin, out);
  Stmt result = frameOf(stmt);
  if (stmt.kind == StmtKind::Do && !environment.find(stmt.exprs[0].name) && environment.mayHide(stmt.exprs[0].name)) {
    // Whatever is missing, a loop's counter is an integer that the loop sets.
    environment.procedure().declare(stmt.exprs[0].name).type = defaultType(environment, TypeKind::Signed);
  }
  result.exprs = stmt.kind == StmtKind::Return   ? returnStatement(environment, stmt.span).exprs
                 : stmt.kind == StmtKind::Opaque ? placesAmong(environment, stmt.exprs)
                                                 : lowerAll(environment, stmt.exprs);
  std::vector<Expr>& counters = environment.procedure().counters;
  if (stmt.kind == StmtKind::Do) counters.push_back(result.exprs[0]);
  lowerBody(environment, stmt.body, result.body);
  if (stmt.kind == StmtKind::Do) counters.pop_back();
  lowerBody(environment, stmt.otherwise, result.otherwise);
  out.push_back(std::move(result));
}

}  // namespace

Stmt returnStatement(Environment& environment, ir::Span span) {
  Stmt stmt{.kind = StmtKind::Return, .span = span};
  if (Symbol* result = environment.procedure().result()) {
    stmt.exprs.push_back(pointerOf(placeOf(environment, *result, span)));
    stmt.exprs[0].isImplicit = true;
  }
  return stmt;
}

void lowerBody(Environment& environment, std::span<const Stmt> body, Body& out) {
  for (const Stmt& stmt : body) lowerStatement(environment, stmt, out);
}

}  // namespace mpils::fortran
