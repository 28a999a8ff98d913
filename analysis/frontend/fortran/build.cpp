#include "analysis/frontend/fortran/build.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;

Expr integer(int64_t value, ir::Type type) { return {.kind = ExprKind::Integer, .type = type, .integer = value}; }

Expr identifier(std::string_view name, ir::Span span) {
  return {.kind = ExprKind::Identifier, .span = span, .name = Name(name)};
}

Expr keyword(std::string_view name, Expr value) {
  Expr result = node(ExprKind::Keyword, std::move(value));
  result.name = Name(name);
  return result;
}

Expr unary(ir::Op op, Expr operand, ir::Type type) {
  Expr result = node(ExprKind::Unary, std::move(operand));
  result.op = op;
  result.type = type;
  return result;
}

Expr binary(ir::Op op, Expr left, Expr right, ir::Type type) {
  Expr result = node(ExprKind::Binary, std::move(left), std::move(right));
  result.op = op;
  result.type = type;
  return result;
}

Expr builtin(ir::Builtin which, std::string_view name, std::vector<Expr> operands, ir::Type type) {
  return {
      .kind = ExprKind::Builtin, .builtin = which, .type = type, .name = Name(name), .operands = std::move(operands)};
}

Expr section(Expr lower, Expr upper) { return node(ExprKind::Section, std::move(lower), std::move(upper), absent()); }

Expr assign(Expr place, Expr value) {
  Expr result = node(ExprKind::Assign, std::move(place), std::move(value));
  result.type = result.operands[0].type;
  return result;
}

Expr deref(Expr pointer) {
  Expr result = node(ExprKind::Deref, std::move(pointer));
  result.type = result.operands[0].type->element;
  result.fromMacro = result.operands[0].fromMacro;
  result.isImplicit = true;
  return result;
}

Expr addressOf(Expr place) {
  Expr result = node(ExprKind::AddressOf, std::move(place));
  result.type = ir::pointerTo(result.operands[0].type);
  result.fromMacro = result.operands[0].fromMacro;
  result.isImplicit = true;
  return result;
}

Stmt statement(Expr expr) {
  Stmt result{.kind = ir::StmtKind::Expression, .span = expr.span};
  result.exprs.push_back(std::move(expr));
  return result;
}

Stmt implicitStatement(Expr expr) {
  Stmt result = statement(std::move(expr));
  result.isImplicit = true;
  return result;
}

Stmt implicitIf(Expr condition, Stmt then) {
  Stmt result = implicitStatement(std::move(condition));
  result.kind = ir::StmtKind::If;
  result.bodyIsBare = true;
  result.span = result.bodySpan = then.span;
  then.isImplicit = true;
  result.body.push_back(std::move(then));
  return result;
}

void relocate(Expr& expr, ir::Span span) {
  expr.span = span;
  for (Expr& operand : expr.operands) {
    operand.fromMacro = true;
    relocate(operand, span);
  }
}

}  // namespace mpils::fortran
