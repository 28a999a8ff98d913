#include <algorithm>
#include <bit>

#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/extent.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {

using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;

Process::Flow Process::execute(const Stmt& stmt) {
  step();
  const size_t firstTemporary = temporaries_.size();
  Flow flow = Flow::Next;
  switch (stmt.kind) {
    case StmtKind::Expression: evaluate(stmt.exprs[0]); break;
    // A reference may be bound to a temporary, which then lives as long as the enclosing body.
    case StmtKind::Declare: declare(stmt); return flow;
    case StmtKind::Block:
    case StmtKind::Case: flow = execute(stmt.body); break;
    case StmtKind::If: flow = executeIf(stmt); break;
    case StmtKind::While:
    case StmtKind::DoWhile:
    case StmtKind::Do: flow = executeLoop(stmt); break;
    case StmtKind::Switch: flow = executeSwitch(stmt); break;
    case StmtKind::Break: return Flow::Break;
    case StmtKind::Continue: return Flow::Continue;
    case StmtKind::Return: flow = executeReturn(stmt); break;
    case StmtKind::Goto: return executeGoto(stmt);
    case StmtKind::Label:
      frame_->target = {};
      std::erase(frame_->escapes.labels, stmt.label);
      break;
    case StmtKind::Opaque: executeOpaque(stmt); break;
    case StmtKind::Arithmetic: executeArithmetic(stmt); break;
  }
  releaseTemporaries(firstTemporary);
  return flow;
}

std::optional<size_t> Process::findLabel(const std::vector<Stmt>& body) {
  for (size_t index = 0; index < body.size(); ++index) {
    const Stmt& stmt = body[index];
    if (stmt.kind != StmtKind::Label && stmt.body.empty() && stmt.otherwise.empty()) continue;
    const std::vector<Name>& labels = outlineOf(stmt).labels;
    if (std::ranges::find(labels, frame_->target) != labels.end()) return index;
  }
  return std::nullopt;
}

Process::Flow Process::execute(const std::vector<Stmt>& body) {
  constexpr int64_t mostQuietBackJumps = 500;
  const size_t firstDeclaration = declarations_.size();
  const size_t firstTemporary = temporaries_.size();
  Flow flow = Flow::Next;
  ++frame_->openBodies;
  size_t index = frame_->target.empty() ? 0 : findLabel(body).value_or(body.size());
  while (index < body.size() && flow == Flow::Next) {
    flow = execute(body[index++]);
    const auto label = flow == Flow::Goto ? findLabel(body) : std::nullopt;
    if (!label) continue;
    flow = Flow::Next;
    if (*label < index && ++frame_->backJumps > mostQuietBackJumps && quiet_ > 0) {
      // One last pass with weak stores, in which no goto is followed.
      weaken(0);
      frame_->escapes.labels.emplace_back();
    }
    index = *label;
  }
  --frame_->openBodies;
  leaveScope(firstDeclaration);
  releaseTemporaries(firstTemporary);
  return flow;
}

void Process::executeArithmetic(const Stmt& stmt) {
  Values inputs;
  for (const ir::Expr& input : isSweeping_ ? std::span<const ir::Expr>() : stmt.exprs[0].operands) {
    const Value value = evaluate(input);
    inputs.push_back(value.isAddress() ? memory_.digest(value) : value);
  }
  for (const ir::Expr& result : std::span(stmt.exprs).subspan(1)) {
    step();
    const ir::Expr& place = result.operands[0];
    Value value =
        Value::opaque(mix(identityOfNode(&place), isSweeping_ ? sweepCount_ : 0), isSweeping_ ? taint::ranked : 0);
    for (uint64_t rest = isSweeping_ ? 0 : result.integer; rest != 0; rest &= rest - 1)
      value = derive(value, inputs[std::countr_zero(rest)], 0);
    const Value target = address(place);
    if (isFortranArray(place.type)) {
      touch(target, leadingBytes(shapes_, target, place.type->element->size), true, place);
      assignArray(target, place.type, value, place.type->element);
    } else {
      store(target, place.type, value, place);
    }
  }
}

Process::Flow Process::executeGoto(const Stmt& stmt) {
  // While a label may be jumped to, everything on the way to it has to be passed.
  if (!frame_->escapes.labels.empty()) {
    frame_->escapes.labels.push_back(stmt.label);
    return Flow::Next;
  }
  frame_->target = stmt.label;
  return Flow::Goto;
}

Process::Flow Process::executeReturn(const Stmt& stmt) {
  Frame& frame = *frame_;
  frame.returnsEarly = frame.conditions > 0;
  if (!stmt.exprs.empty() && stmt.exprs[0].kind != ExprKind::Absent) {
    frame.returned = &stmt.exprs[0];
    if (frame.result.isAddress()) {
      initialise(frame.result, frame.function->returnType, stmt.exprs[0]);
    } else if (const Value value = evaluate(stmt.exprs[0]); isFortranArray(stmt.exprs[0].type)) {
      frame.resultElements = frame.escapes.any() ? std::nullopt : elementsOf(value, stmt.exprs[0].type);
      // Records would be left behind in the callee's variables.
      if (stmt.exprs[0].type->element->kind == ir::TypeKind::Record) frame.resultElements.reset();
    }
  }
  if (frame.escapes.labels.empty()) return Flow::Return;
  frame.escapes.returns = true;
  return Flow::Next;
}

void Process::declare(const Stmt& stmt) {
  const int64_t index = stmt.exprs[0].integer;
  const ir::Variable& variable = frame_->function->locals[index];
  if (isLive(frame_->locals[index])) release(frame_->locals[index], &stmt.exprs[0]);
  const Value place = frame_->locals[index] = createLocal(variable);
  declarations_.push_back(&stmt);
  if (stmt.exprs.size() > 1 && stmt.exprs[1].kind != ExprKind::Absent) initialise(place, variable.type, stmt.exprs[1]);
}

void Process::leaveScope(size_t firstDeclaration) {
  while (declarations_.size() > firstDeclaration) {
    const Stmt& stmt = *declarations_.back();
    declarations_.pop_back();
    Value& place = frame_->locals[stmt.exprs[0].integer];
    if (!isLive(place)) continue;
    if (stmt.exprs.size() > 2) {
      const Name target = std::exchange(frame_->target, {});
      evaluate(stmt.exprs[2]);
      frame_->target = target;
    }
    release(place, &stmt.exprs[0]);
    place = {};
  }
}

void Process::executeOpaque(const Stmt& stmt) {
  for (const ir::Expr& expr : stmt.exprs) {
    const Value unknown = fresh(expr, taint::ranked | taint::foreign);
    if (!ir::isPlace(expr)) {
      memory_.forgetReachable(evaluate(expr), unknownSize, unknown);
      continue;
    }
    const Value place = address(expr);
    memory_.forgetReachable(place, expr.type->size > 0 ? expr.type->size : unknownSize, unknown);
  }
}

}  // namespace mpils::ranks
