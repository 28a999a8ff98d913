#include "analysis/rules/support/shapes.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/flow/facts.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"

namespace mpils::rules {

using ir::ExprKind;
using ir::Op;
using ir::StmtKind;
using mpi::Role;

const mpi::Routine& routineFor(mpi::Operation operation, mpi::Form form) {
  const mpi::Routine* best = nullptr;
  for (const mpi::Routine& routine : mpi::routines()) {
    if (routine.operation != operation || routine.form != form || routine.isLargeCount || routine.isRemoved ||
        routine.sendMode != mpi::SendMode::Standard)
      continue;
    if (!best || routine.parameters.size() < best->parameters.size()) best = &routine;
  }
  return best ? *best : mpi::routines().front();
}

std::string routineName(const ir::Expr& call) { return std::string(ir::routineOf(call)->name); }

bool sendsMessage(const ir::Expr& call) {
  return ir::argumentOf(call, Role::Destination) && ir::argumentOf(call, Role::SendTag);
}

bool receivesMessage(const ir::Expr& call) {
  return ir::argumentOf(call, Role::Source) && ir::argumentOf(call, Role::RecvTag) &&
         ir::routineOf(call)->operation != mpi::Operation::Probe;
}

bool isBlockingTransfer(const ir::Expr& call) {
  return (sendsMessage(call) || receivesMessage(call)) && ir::routineOf(call)->form == mpi::Form::Blocking &&
         ir::routineOf(call)->operation != mpi::Operation::MatchedProbe;
}

bool isConstant(const ir::Expr* expr, mpi::Meaning meaning) {
  if (!expr) return false;
  const ir::Expr* place = ir::placeAt(*expr);
  const mpi::Constant* constant = ir::constantOf(place ? *place : *expr);
  return constant && constant->meaning == meaning;
}

const ir::Expr* requestArgumentOf(const ir::Expr& call) {
  const ir::Expr* one = ir::argumentOf(call, mpi::Role::Request);
  return one ? one : ir::argumentOf(call, mpi::Role::Requests);
}

bool keepsStatus(const ir::Expr* argument) {
  return argument && !isConstant(argument, mpi::Meaning::StatusIgnore) &&
         !isConstant(argument, mpi::Meaning::StatusesIgnore);
}

const ir::Expr* baseOf(const ir::Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Local:
    case ExprKind::Global:
    case ExprKind::Member: return &expr;
    case ExprKind::Cast:
    case ExprKind::AddressOf:
    case ExprKind::Deref:
    case ExprKind::Index: return baseOf(expr.operands.front());
    case ExprKind::Binary: return expr.type->kind == ir::TypeKind::Pointer ? baseOf(expr.operands.front()) : nullptr;
    case ExprKind::Builtin: return expr.builtin == ir::Builtin::VectorData ? baseOf(expr.operands.front()) : nullptr;
    default: return nullptr;
  }
}

bool isStartOfVariable(const ir::Function& function, const ir::Expr& address) {
  if (&address == baseOf(address)) return true;
  if (address.kind == ExprKind::Binary || address.operands.empty()) return false;
  const auto isFirst = [&](const ir::Expr& subscript) {
    const ir::Expr& start = subscript.kind == ExprKind::Section ? subscript.operands.front() : subscript;
    return start.kind == ExprKind::Absent || literalOf(start) == (isFortran(function.language) ? 1 : 0);
  };
  return (address.kind != ExprKind::Index ||
          std::all_of(address.operands.begin() + 1, address.operands.end(), isFirst)) &&
         isStartOfVariable(function, address.operands.front());
}

std::string nameOf(const ir::Program& program, const ir::Function& function, const ir::Expr& expr) {
  const ir::Expr* base = baseOf(expr);
  if (!base) return std::string(ir::textOf(program, function, expr.span));
  if (base->kind == ExprKind::Local) return function.locals[base->integer].name.str();
  const ir::Global* global = base->kind == ExprKind::Global ? program.global(base->name) : nullptr;
  return (global ? global->displayName : base->name).str();
}

bool mentions(const ir::Expr& whole, const ir::Expr& part) {
  return ir::isSameExpr(whole, part) ||
         std::ranges::any_of(whole.operands, [&](const ir::Expr& operand) { return mentions(operand, part); });
}

bool mentions(const ir::Stmt& whole, const ir::Expr& part) {
  bool found = false;
  ir::forEachStmt(whole, [&](const ir::Stmt& stmt) {
    for (const ir::Expr& expr : stmt.exprs) found = found || mentions(expr, part);
  });
  return found;
}

std::optional<size_t> parameterOf(const ir::Function& function, const ir::Expr& expr) {
  const ir::Expr& bare = ir::withoutCasts(expr);
  const ir::Expr& variable = bare.kind == ExprKind::Deref ? bare.operands.front() : bare;
  if (variable.kind != ExprKind::Local || variable.integer >= function.parameterCount) return std::nullopt;
  if (&variable != &bare && !function.locals[variable.integer].isReference) return std::nullopt;
  return variable.integer;
}

std::vector<const ir::Stmt*> activeStatements(const std::vector<ir::Stmt>& body) {
  std::vector<const ir::Stmt*> active;
  for (const ir::Stmt& stmt : body) {
    if (stmt.kind != StmtKind::Label && (stmt.kind != StmtKind::Block || !stmt.body.empty())) active.push_back(&stmt);
  }
  return active;
}

bool callsMissingCode(const flow::Facts& facts) {
  struct Answer {
    bool holds = false;
  };
  const auto find = [](const flow::Facts& facts) {
    const ir::Program& program = facts.program();
    const auto isMissing = [&](const ir::Expr* call) {
      return call->kind == ExprKind::Call && !call->isVirtual && !call->isSystemCall && !program.function(call->name);
    };
    return Answer{std::ranges::any_of(program.functions, [&](const ir::Function* function) {
      return function->hasErrors || std::ranges::any_of(function->contents.calls, isMissing);
    })};
  };
  return facts.derived(+find).holds;
}

}  // namespace mpils::rules
