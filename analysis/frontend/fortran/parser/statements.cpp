#include "analysis/frontend/fortran/parser/reader.h"
#include "analysis/ir/walk.h"

namespace mpils::flang {
namespace {

using Fortran::common::Indirection;
using LabelledDo = fp::Statement<Indirection<fp::LabelDoStmt>>;

constexpr int maxStmtDepth = ir::maxNesting - 32;

template <class T>
const T* executableAs(const fp::ExecutionPartConstruct& node) {
  const auto* executable = std::get_if<fp::ExecutableConstruct>(&node.u);
  return executable ? std::get_if<T>(&executable->u) : nullptr;
}

Stmt madeUpLabel(Name label, int32_t at) {
  return {.kind = StmtKind::Label, .isImplicit = true, .span = {at, at}, .label = label};
}

Stmt branch(Expr condition, ir::Span heading) {
  Stmt result = fortran::statement(std::move(condition));
  result.kind = StmtKind::If;
  result.span = heading;
  result.bodySpan = {heading.end, heading.end};
  return result;
}

Declaration association(Name name, ir::Span span, Expr value) {
  return {.name = name, .span = span, .attributes = fortran::Associated, .initialiser = std::move(value)};
}

}  // namespace

Reader::Heading Reader::begin(const Heading& heading, Body& out) {
  latest_ = heading;
  if (heading.label.empty()) return heading;
  const int32_t digits = heading.label.str().size();
  out.push_back({.kind = StmtKind::Label,
                 .fromMacro = heading.isForeign,
                 .span = {heading.whole.begin, heading.whole.begin + digits},
                 .label = heading.label});
  return heading;
}

Stmt Reader::shell(StmtKind kind, const Heading& first, const Heading& last) {
  Stmt result{.kind = kind, .fromMacro = first.isForeign || last.isForeign, .span = {first.span.begin, last.span.end}};
  if (last.whole.begin >= first.span.end) result.bodySpan = {first.span.end, last.whole.begin};
  return result;
}

void Reader::endCycle(Body& body) const {
  const Name label = frame_.targets.back().cycleLabel;
  if (!label.empty()) body.push_back(madeUpLabel(label, body.back().span.end));
}

/// Closes the innermost target, whose statement is the last of `out`.
void Reader::leave(Body& out) {
  const Name label = frame_.targets.back().exitLabel;
  if (!label.empty()) out.push_back(madeUpLabel(label, out.back().span.end));
  frame_.targets.pop_back();
}

Stmt Reader::enclose(Scope construct, Stmt shell) {
  construct.kind = fortran::ScopeKind::Construct;
  shell.kind = StmtKind::Block;
  shell.exprs = {fortran::integer(frame_.procedure->constructs.size())};
  frame_.procedure->constructs.push_back(std::move(construct));
  return shell;
}

Expr Reader::selector(ir::Span span) { return fortran::identifier("%selector", span); }

Stmt Reader::withSelector(Expr value, Stmt tests) {
  Scope construct;
  construct.declarations.push_back(association(selector({}).name, {}, std::move(value)));
  construct.declarations.back().attributes |= fortran::Selector;
  Stmt block{.isImplicit = true, .bodyIsBare = true, .span = tests.span, .bodySpan = tests.span};
  block.body.push_back(std::move(tests));
  return enclose(std::move(construct), std::move(block));
}

/// Makes each If the ELSE of the one before. All end where `shell` does.
Stmt Reader::chain(Body branches, Body otherwise, const Stmt& shell) {
  ir::Span otherwiseSpan = shell.otherwiseSpan;
  if (branches.empty()) branches.push_back(branch(fortran::integer(0), shell.span));
  for (size_t i = branches.size(); i-- > 0;) {
    Stmt& link = branches[i];
    link.fromMacro = shell.fromMacro;
    link.span = {i == 0 ? shell.span.begin : link.span.begin, shell.span.end};
    link.isImplicit = i > 0;
    link.otherwiseIsBare = i + 1 < branches.size();
    link.otherwiseSpan = std::exchange(otherwiseSpan, link.span);
    link.otherwise = std::exchange(otherwise, {});
    if (i == maxStmtDepth) link = {.kind = StmtKind::Opaque, .span = link.span};
    otherwise.push_back(std::move(link));
  }
  return std::move(otherwise.front());
}

Stmt Reader::concurrent(const fp::ConcurrentHeader& header, Stmt shell) {
  const auto& [type, controls, condition] = header.t;
  Stmt nest = shell;
  nest.body.clear();
  nest.isImplicit = nest.bodyIsBare = true;
  Body body = std::move(shell.body);
  const auto wrap = [&](StmtKind kind, std::vector<Expr> exprs) {
    Stmt level = nest;
    level.kind = kind;
    level.exprs = std::move(exprs);
    level.body = std::exchange(body, {});
    body.push_back(std::move(level));
  };
  if (condition) wrap(StmtKind::If, {expr(condition)});
  Scope construct;
  for (const fp::ConcurrentControl& control : controls) {
    const auto& [name, first, last, stride] = control.t;
    construct.declarations.push_back(named({.type = {.base = fortran::BaseType::Integer}}, name));
  }
  // A bound may not depend on another index, so the order is free; the first index varies fastest, as in arrays.
  for (const fp::ConcurrentControl& control : controls) {
    const auto& [name, first, last, stride] = control.t;
    wrap(StmtKind::Do, {expr(name), expr(first), expr(last), expr(stride)});
  }
  shell.body = std::move(body);
  shell.bodyIsBare = true;
  return enclose(std::move(construct), std::move(shell));
}

Stmt Reader::loop(const std::optional<fp::LoopControl>& control, Stmt shell) {
  if (!control) {
    shell.exprs = {fortran::absent()};
  } else if (const auto* bounds = std::get_if<fp::LoopControl::Bounds>(&control->u)) {
    shell.kind = StmtKind::Do;
    shell.exprs = {expr(bounds->name), expr(bounds->lower), expr(bounds->upper), expr(bounds->step)};
  } else if (const auto* all = std::get_if<fp::LoopControl::Concurrent>(&control->u)) {
    return concurrent(std::get<0>(all->t), std::move(shell));
  } else {
    shell.exprs = {expr(std::get<fp::ScalarLogicalExpr>(control->u))};
  }
  return shell;
}

void Reader::execute(const fp::DoConstruct& node, Body& out) {
  const auto& [opening, nodes, closing] = node.t;
  const Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.name = nameOf(std::get<0>(opening.statement.t)), .isLoop = true});
  Body body;
  block(nodes, body);
  Stmt result = shell(StmtKind::While, first, begin(pass(closing), body));
  endCycle(body);
  result.body = std::move(body);
  out.push_back(loop(std::get<2>(opening.statement.t), std::move(result)));
  leave(out);
}

/// Flang leaves a labelled DO flat. Reads up to the statement that ends it, which may end outer loops too.
Reader::Heading Reader::labelledDo(fp::Block::const_iterator& at, fp::Block::const_iterator end, Body& out) {
  const LabelledDo& opening = *executableAs<LabelledDo>(*at++);
  const auto& [label, control] = opening.statement.value().t;
  const Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.isLoop = true});
  Body body;
  Heading last = first;
  while (at != end && last.label != labelName(label)) last = step(at, end, body);
  if (last.label != labelName(label)) frame_.procedure->hasErrors = true;

  Stmt result = shell(StmtKind::While, first, last);
  // Nothing can go after a last statement that is more than a CONTINUE.
  result.bodyIsBare = body.empty() || body.back().kind != StmtKind::Label;
  if (result.bodyIsBare) result.bodySpan = {first.span.end, last.span.end};
  result.body = std::move(body);
  out.push_back(loop(control, std::move(result)));
  leave(out);
  return last;
}

void Reader::execute(const fp::IfConstruct& node, Body& out) {
  const auto& [opening, nodes, alternatives, fallback, closing] = node.t;
  const Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.name = nameOf(std::get<0>(opening.statement.t))});
  Body branches;
  const auto addBranch = [&](const Heading& heading, const fp::ScalarLogicalExpr& condition, const fp::Block& body) {
    if (!branches.empty()) branches.back().bodySpan.end = heading.whole.begin;
    branches.push_back(branch(expr(condition), heading.span));
    ++stmtDepth_;
    block(body, branches.back().body);
  };
  addBranch(first, std::get<1>(opening.statement.t), nodes);
  for (const fp::IfConstruct::ElseIfBlock& alternative : alternatives) {
    const auto& [heading, body] = alternative.t;
    addBranch(pass(heading), std::get<0>(heading.statement.t), body);
  }
  Body otherwise;
  std::optional<Heading> middle;
  if (fallback) {
    middle = pass(std::get<0>(fallback->t));
    block(std::get<1>(fallback->t), otherwise);
  }
  stmtDepth_ -= branches.size();
  const Heading last = pass(closing);
  branches.back().bodySpan.end = middle.value_or(last).whole.begin;
  Stmt whole = shell(StmtKind::If, first, last);
  if (middle) whole.otherwiseSpan = {middle->span.end, last.whole.begin};
  out.push_back(chain(std::move(branches), std::move(otherwise), whole));
  leave(out);
  begin(last, out);
}

Expr Reader::caseCondition(const fp::CaseSelector& selector, const Expr& value) {
  const auto join = [](ir::Op op, Expr& all, Expr next) {
    all = fortran::isAbsent(all) ? std::move(next) : fortran::binary(op, std::move(all), std::move(next));
    all.isImplicit = true;
  };
  Expr any = fortran::absent();
  int count = 0;
  for (const fp::CaseValueRange& choice : std::get<0>(selector.u)) {
    if (++count > maxStmtDepth / 2) return fortran::node(ExprKind::Unknown, value);
    Expr test = fortran::absent();
    if (const auto* range = std::get_if<fp::CaseValueRange::Range>(&choice.u)) {
      const auto& [lower, upper] = range->t;
      if (lower) join(ir::Op::And, test, fortran::binary(ir::Op::GreaterEqual, value, expr(lower)));
      if (upper) join(ir::Op::And, test, fortran::binary(ir::Op::LessEqual, value, expr(upper)));
    } else {
      test = fortran::binary(ir::Op::Equal, value, expr(choice));
    }
    join(ir::Op::Or, any, std::move(test));
  }
  return fortran::isAbsent(any) ? Expr{} : any;
}

void Reader::execute(const fp::CaseConstruct& node, Body& out) {
  const auto& [opening, cases, closing] = node.t;
  const Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.name = nameOf(std::get<0>(opening.statement.t))});
  Expr value = expr(std::get<1>(opening.statement.t));
  Body branches;
  branches.reserve(cases.size());
  Stmt fallback;
  Stmt* previous = nullptr;
  for (const fp::CaseConstruct::Case& one : cases) {
    const auto& [line, nodes] = one.t;
    const Heading heading = pass(line);
    if (previous) previous->bodySpan.end = heading.whole.begin;
    const auto& choices = std::get<fp::CaseSelector>(line.statement.t);
    if (std::holds_alternative<fp::Default>(choices.u)) {
      previous = &(fallback = branch({}, heading.span));
    } else {
      previous = &branches.emplace_back(branch(caseCondition(choices, selector(value.span)), heading.span));
      ++stmtDepth_;
    }
    block(nodes, previous->body);
  }
  stmtDepth_ -= branches.size();
  const Heading last = pass(closing);
  if (previous) previous->bodySpan.end = last.whole.begin;
  Stmt whole = shell(StmtKind::If, first, last);
  whole.otherwiseSpan = fallback.bodySpan;
  out.push_back(withSelector(std::move(value), chain(std::move(branches), std::move(fallback.body), whole)));
  leave(out);
  begin(last, out);
}

/// SELECT TYPE and SELECT RANK: which branch runs depends on the selector in a way that the IR doesn't follow.
template <class T>
void Reader::selectVariant(const T& node, Body& out) {
  const auto& [opening, cases, closing] = node.t;
  const auto& [constructName, alias, subject] = opening.statement.t;
  const Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.name = nameOf(constructName)});
  const Expr value = expr(subject);
  Body branches;
  Body otherwise;
  for (const auto& one : cases) {
    const auto& [line, nodes] = one.t;
    const Heading heading = pass(line);
    Scope construct;
    construct.declarations.push_back(association(alias ? nameOf(alias) : value.name, value.span, value));
    const bool isDefault = std::holds_alternative<fp::Default>(std::get<0>(line.statement.t).u);
    if constexpr (OneOf<T, fp::SelectTypeConstruct>) {
      if (!isDefault) construct.declarations.back().type = guardType(line.statement);
    } else {
      construct.declarations.back().type.base = fortran::BaseType::Any;
    }
    Stmt inner{.isImplicit = true};
    ++stmtDepth_;
    block(nodes, inner.body);
    inner.span =
        inner.bodySpan = {heading.span.end, inner.body.empty() ? heading.span.end : inner.body.back().span.end};
    if (!isDefault) {
      branches.push_back(branch(fortran::node(ExprKind::Unknown, value), heading.span));
      branches.back().bodySpan = inner.span;
    }
    (isDefault ? otherwise : branches.back().body).push_back(enclose(std::move(construct), std::move(inner)));
  }
  stmtDepth_ -= cases.size();
  const Heading last = pass(closing);
  out.push_back(chain(std::move(branches), std::move(otherwise), shell(StmtKind::If, first, last)));
  leave(out);
  begin(last, out);
}

void Reader::execute(const fp::AssociateConstruct& node, Body& out) {
  const auto& [opening, nodes, closing] = node.t;
  const Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.name = nameOf(std::get<0>(opening.statement.t))});
  Scope construct;
  for (const fp::Association& one : std::get<1>(opening.statement.t)) {
    const auto& [name, value] = one.t;
    construct.declarations.push_back(association(nameOf(name), span(view(name.source)), expr(value)));
  }
  Body body;
  block(nodes, body);
  Stmt result = shell(StmtKind::Block, first, begin(pass(closing), body));
  result.body = std::move(body);
  out.push_back(enclose(std::move(construct), std::move(result)));
  leave(out);
}

void Reader::execute(const fp::BlockConstruct& node, Body& out) {
  const auto& [opening, declarations, nodes, closing] = node.t;
  Heading first = begin(pass(opening), out);
  frame_.targets.push_back({.name = nameOf(opening.statement.v)});
  Scope construct;
  Scope* outer = std::exchange(frame_.scope, &construct);
  const int32_t outerEnd = std::exchange(frame_.declarationsEnd, first.span.end);
  frame_.isExecuting = false;
  specification(declarations.v);
  Body body = std::exchange(construct.statementFunctions, {});
  block(nodes, body);
  const Heading last = begin(pass(closing), body);
  first.span.end = std::exchange(frame_.declarationsEnd, outerEnd);
  frame_.isExecuting = true;
  frame_.scope = outer;
  Stmt result = shell(StmtKind::Block, first, last);
  result.body = std::move(body);
  out.push_back(enclose(std::move(construct), std::move(result)));
  leave(out);
}

/// Makes each assignment keep the elements where `condition` is false.
void Reader::mask(Body& body, const Expr& condition) {
  fortran::modifyExprs(body, [&](Expr& expr) {
    if (expr.kind != ExprKind::Assign) return;
    Expr& value = expr.operands[1];
    const ir::Span span = value.span;
    value = fortran::builtin(ir::Builtin::Pure, "merge", {std::move(value), expr.operands[0], condition});
    value.span = span;
    value.isImplicit = true;
  });
}

void Reader::execute(const fp::WhereConstruct& node, Body& out) {
  const auto& [opening, nodes, alternatives, fallback, closing] = node.t;
  const Heading first = begin(pass(opening), out);
  Body all;
  std::vector<Expr> earlier;
  const auto addPart = [&](const std::list<fp::WhereBodyConstruct>& parts, const Expr* condition) {
    Body body;
    for (const fp::WhereBodyConstruct& part : parts) execute(part, body);
    if (condition) mask(body, *condition);
    for (const Expr& excluded : earlier) mask(body, excluded);
    if (condition) earlier.push_back(fortran::unary(ir::Op::Not, *condition));
    std::ranges::move(body, std::back_inserter(all));
  };
  const Expr condition = expr(std::get<1>(opening.statement.t));
  addPart(nodes, &condition);
  for (const fp::WhereConstruct::MaskedElsewhere& alternative : alternatives) {
    const Expr next = expr(std::get<0>(std::get<0>(alternative.t).statement.t));
    addPart(std::get<1>(alternative.t), &next);
  }
  if (fallback) addPart(std::get<1>(fallback->t), nullptr);
  out.push_back(shell(StmtKind::Block, first, pass(closing)));
  out.back().bodyIsBare = true;
  out.back().body = std::move(all);
}

void Reader::execute(const fp::ForallConstruct& node, Body& out) {
  const auto& [opening, nodes, closing] = node.t;
  const Heading first = begin(pass(opening), out);
  Body body;
  for (const fp::ForallBodyConstruct& part : nodes) execute(part, body);
  Stmt result = shell(StmtKind::Block, first, pass(closing));
  result.body = std::move(body);
  out.push_back(concurrent(std::get<1>(opening.statement.t).value(), std::move(result)));
}

template <class T>
void Reader::execute(const T& node, Body& out) {
  if constexpr (Indirect<T>) {
    execute(node.value(), out);
  } else if constexpr (OneOf<T, fp::Statement<fp::ActionStmt>>) {
    const Heading heading = begin(pass(node), out);
    action(node.statement, heading, out);
  } else if constexpr (OneOf<T, fp::Statement<fp::AssignmentStmt>, fp::Statement<fp::WhereStmt>,
                             fp::Statement<fp::ForallAssignmentStmt>, fp::Statement<fp::ForallStmt>>) {
    const Heading heading = pass(node);
    Body stmts;
    act(node.statement, stmts);
    place(std::move(stmts), heading, out);
  } else if constexpr (OneOf<T, fp::Statement<Indirection<fp::EntryStmt>>>) {
    begin(pass(node), out);
    entry(node.statement.value(), out);
  } else if constexpr (OneOf<T, fp::CUFKernelDoConstruct>) {
    if (const auto& loop = std::get<1>(node.t)) execute(*loop, out);
  } else if constexpr (Statement<T>) {
    begin(pass(node), out);
  } else if constexpr (OneOf<T, fp::SelectTypeConstruct, fp::SelectRankConstruct>) {
    selectVariant(node, out);
  } else if constexpr (OneOf<T, fp::CriticalConstruct, fp::ChangeTeamConstruct>) {
    begin(pass(std::get<0>(node.t)), out);
    block(std::get<1>(node.t), out);
    begin(pass(std::get<2>(node.t)), out);
  } else if constexpr (OneOf<T, fp::CompilerDirective>) {
    pass(node.source, {});
  } else if constexpr (OneOf<T, fp::ErrorRecovery>) {
    out.push_back(lostStatement());
  } else if constexpr (OneOf<T, fp::ExecutionPartConstruct, fp::ExecutableConstruct, fp::WhereBodyConstruct,
                             fp::ForallBodyConstruct>) {
    std::visit([&](const auto& choice) { execute(choice, out); }, node.u);
  }
}

/// Reads one statement or construct, and returns its last line.
Reader::Heading Reader::step(fp::Block::const_iterator& at, fp::Block::const_iterator end, Body& out) {
  if (stmtDepth_ > maxStmtDepth) {
    if (out.empty() || out.back().kind != StmtKind::Opaque) out.push_back({.span = latest_.span});
    frame_.procedure->hasErrors = true;
    ++at;
    return {};
  }
  if (!frame_.isExecuting) {
    const std::string_view cooked = origins_.cooked();
    passGaps(cooked.data() + std::min(cooked.find_first_not_of(" ;\n", cursor_ - cooked.data()), cooked.size()));
    frame_.isExecuting = true;
  }
  ++stmtDepth_;
  if (executableAs<LabelledDo>(*at)) {
    latest_ = labelledDo(at, end, out);
  } else {
    execute(*at, out);
    declareAmongStatements(*at++);
  }
  --stmtDepth_;
  return latest_;
}

void Reader::block(const fp::Block& nodes, Body& out) {
  for (auto at = nodes.begin(); at != nodes.end();) step(at, nodes.end(), out);
}

}  // namespace mpils::flang
