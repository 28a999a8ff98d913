#include "analysis/frontend/fortran/parser/reader.h"

namespace mpils::flang {
namespace {

Expr pointerAssignment(Expr pointer, Expr target) {
  Expr result = fortran::assign(std::move(pointer), std::move(target));
  result.name = Name("=>");
  return result;
}

/// Gives a statement's span to the parts that were made up for it.
void fillSpans(Stmt& stmt, ir::Span span, bool isForeign) {
  if (stmt.span != ir::Span{} && !stmt.isImplicit) return;
  stmt.span = span;
  stmt.fromMacro = isForeign;
  for (Expr& expr : stmt.exprs) {
    if (expr.span == ir::Span{}) expr.span = span;
  }
  for (Body* body : {&stmt.body, &stmt.otherwise}) {
    for (Stmt& child : *body) fillSpans(child, span, isForeign);
  }
}

}  // namespace

void Reader::place(Body stmts, const Heading& heading, Body& out) {
  for (Stmt& stmt : stmts) {
    stmt.span = {};
    fillSpans(stmt, heading.span, heading.isForeign);
    stmt.isImplicit |= stmts.size() > 1 && &stmt != &stmts.front();
    if (stmt.kind == StmtKind::Expression && stmt.exprs[0].kind == ExprKind::Assign) {
      stmt.exprs[0].span = heading.span;
      stmt.exprs[0].fromMacro = heading.isForeign;
    }
  }
  std::ranges::move(stmts, std::back_inserter(out));
}

Stmt Reader::gotoIf(Expr condition, Name label) {
  return fortran::implicitIf(std::move(condition), {.kind = StmtKind::Goto, .label = label});
}

Stmt Reader::jump(const std::optional<fp::Name>& name, bool isExit) {
  bool isInnermostLoop = true;
  for (auto target = frame_.targets.rbegin(); target != frame_.targets.rend(); ++target) {
    if (name ? target->name == nameOf(name) : target->isLoop) {
      if (target->isLoop && isInnermostLoop) return {.kind = isExit ? StmtKind::Break : StmtKind::Continue};
      Name& label = isExit ? target->exitLabel : target->cycleLabel;
      if (label.empty()) label = Name((isExit ? "exit" : "cycle") + std::to_string(++frame_.madeUpLabels));
      return {.kind = StmtKind::Goto, .label = label};
    }
    if (target->isLoop) isInnermostLoop = false;
  }
  frame_.procedure->hasErrors = true;
  return {.kind = StmtKind::Opaque};
}

void Reader::act(const fp::AssignmentStmt& node, Body& out) {
  out.push_back(fortran::statement(fortran::assign(expr(std::get<0>(node.t)), expr(std::get<1>(node.t)))));
}

void Reader::act(const fp::PointerAssignmentStmt& node, Body& out) {
  const auto& [pointer, bounds, target] = node.t;
  Expr result = pointerAssignment(expr(pointer), expr(target));
  if (const auto* remapped = std::get_if<0>(&bounds.u)) {
    for (const fp::BoundsRemapping& one : *remapped) {
      result.operands.push_back(fortran::section(expr(std::get<0>(one.t)), expr(std::get<1>(one.t))));
    }
  } else {
    for (const fp::BoundsSpec& one : std::get<1>(bounds.u)) {
      result.operands.push_back(fortran::section(expr(one), fortran::absent()));
    }
  }
  out.push_back(fortran::statement(std::move(result)));
}

void Reader::act(const fp::ForallAssignmentStmt& node, Body& out) {
  std::visit([&](const auto& choice) { act(choice, out); }, node.u);
}

void Reader::act(const fp::WhereStmt& node, Body& out) {
  act(std::get<1>(node.t), out);
  mask(out, expr(std::get<0>(node.t)));
}

void Reader::act(const fp::ForallStmt& node, Body& out) {
  const auto& [header, assignment] = node.t;
  Heading heading;
  heading.span = span(view(assignment.source), &heading.isForeign);
  Body stmts;
  act(assignment.statement, stmts);
  Stmt result{.bodySpan = heading.span};
  place(std::move(stmts), heading, result.body);
  out.push_back(concurrent(header.value(), std::move(result)));
}

void Reader::act(const fp::CallStmt& node, Body& out) {
  out.push_back(fortran::statement(expr(node.call)));
  out.back().exprs[0].integer = fortran::callStatement;
  for (const fp::ActualArgSpec& argument : std::get<1>(node.call.t)) {
    const auto* alternate = std::get_if<fp::AltReturnSpec>(&std::get<fp::ActualArg>(argument.t).u);
    if (alternate) out.push_back(gotoIf({}, labelName(alternate->v)));
  }
}

void Reader::act(const fp::IfStmt& node, Body& out) {
  const auto& [condition, then] = node.t;
  Heading heading;
  heading.span = span(view(then.source), &heading.isForeign);
  Stmt result{.kind = StmtKind::If, .bodyIsBare = true, .bodySpan = heading.span, .exprs = {expr(condition)}};
  action(then.statement, heading, result.body);
  out.push_back(std::move(result));
}

void Reader::act(const fp::ArithmeticIfStmt& node, Body& out) {
  const auto& [tested, negative, zero, positive] = node.t;
  Expr value = expr(tested);
  const auto test = [&](ir::Op op, fp::Label label) {
    return gotoIf(fortran::binary(op, selector(value.span), fortran::integer(0)), labelName(label));
  };
  Stmt tests{.kind = StmtKind::Block, .isImplicit = true, .bodyIsBare = true};
  tests.body = {test(ir::Op::Less, negative), test(ir::Op::Equal, zero),
                Stmt{.kind = StmtKind::Goto, .isImplicit = true, .label = labelName(positive)}};
  out.push_back(withSelector(std::move(value), std::move(tests)));
}

void Reader::act(const fp::ComputedGotoStmt& node, Body& out) {
  Expr value = expr(std::get<1>(node.t));
  Stmt tests{.kind = StmtKind::Block, .isImplicit = true, .bodyIsBare = true};
  for (const fp::Label label : std::get<0>(node.t)) {
    Expr position = fortran::integer(tests.body.size() + 1);
    tests.body.push_back(gotoIf(fortran::binary(ir::Op::Equal, selector(value.span), position), labelName(label)));
  }
  out.push_back(withSelector(std::move(value), std::move(tests)));
}

void Reader::act(const fp::StopStmt& node, Body& out) {
  const bool isError = std::get<0>(node.t) == fp::StopStmt::Kind::ErrorStop;
  Expr stop = fortran::builtin(isError ? ir::Builtin::Abort : ir::Builtin::Exit, isError ? "error stop" : "stop", {});
  if (const auto& code = std::get<1>(node.t); code && !isError) stop.operands.push_back(expr(code));
  out.push_back(fortran::statement(std::move(stop)));
}

Expr Reader::statusOf(const fp::StatOrErrmsg& node) {
  return fortran::keyword(std::holds_alternative<fp::StatVariable>(node.u) ? "stat" : "errmsg", expr(node));
}

void Reader::act(const fp::AllocateStmt& node, Body& out) {
  const auto& [type, allocations, options] = node.t;
  std::vector<Expr> operands;
  for (const fp::Allocation& allocation : allocations) {
    operands.push_back(fortran::node(ExprKind::Apply, expr(std::get<0>(allocation.t))));
    for (const fp::AllocateShapeSpec& shape : std::get<1>(allocation.t)) {
      operands.back().operands.push_back(fortran::section(expr(std::get<0>(shape.t)), expr(std::get<1>(shape.t))));
    }
  }
  if (const auto* derived = type ? std::get_if<fp::DerivedTypeSpec>(&type->u) : nullptr) {
    operands.push_back(fortran::keyword("type", expr(std::get<fp::Name>(derived->t))));
  }
  for (const fp::AllocOpt& option : options) {
    if (const auto* status = std::get_if<fp::StatOrErrmsg>(&option.u)) operands.push_back(statusOf(*status));
    if (std::holds_alternative<fp::AllocOpt::Mold>(option.u))
      operands.push_back(fortran::keyword("mold", expr(option)));
    if (std::holds_alternative<fp::AllocOpt::Source>(option.u)) {
      operands.push_back(fortran::keyword("source", expr(option)));
    }
  }
  out.push_back(fortran::statement(fortran::builtin(ir::Builtin::AllocateArray, "allocate", std::move(operands))));
}

void Reader::act(const fp::DeallocateStmt& node, Body& out) {
  std::vector<Expr> operands = exprs(std::get<0>(node.t));
  for (const fp::StatOrErrmsg& status : std::get<1>(node.t)) operands.push_back(statusOf(status));
  out.push_back(fortran::statement(fortran::builtin(ir::Builtin::Free, "deallocate", std::move(operands))));
}

template <class T>
void Reader::act(const T& node, Body& out) {
  if constexpr (Indirect<T>) {
    act(node.value(), out);
  } else if constexpr (OneOf<T, fp::ExitStmt, fp::CycleStmt>) {
    out.push_back(jump(node.v, OneOf<T, fp::ExitStmt>));
  } else if constexpr (OneOf<T, fp::GotoStmt>) {
    out.push_back({.kind = StmtKind::Goto, .label = labelName(node.v)});
  } else if constexpr (OneOf<T, fp::ReturnStmt>) {
    out.push_back({.kind = StmtKind::Return});
  } else if constexpr (OneOf<T, fp::NullifyStmt>) {
    for (const fp::PointerObject& pointer : node.v) {
      out.push_back(fortran::statement(pointerAssignment(expr(pointer), fortran::absent())));
    }
  } else if constexpr (!OneOf<T, fp::ContinueStmt, fp::PauseStmt>) {
    out.push_back({.kind = StmtKind::Opaque});
  }
}

void Reader::action(const fp::ActionStmt& node, const Heading& heading, Body& out) {
  Body stmts;
  if (!transfer(node, stmts)) std::visit([&](const auto& choice) { act(choice, stmts); }, node.u);
  place(std::move(stmts), heading, out);
}

}  // namespace mpils::flang
