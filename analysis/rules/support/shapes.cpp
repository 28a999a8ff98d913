#include "analysis/rules/support/shapes.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/ir/buffers.h"

namespace mpils::rules {
namespace {

using edit::sameExpr;
using ir::ExprKind;
using ir::Op;
using ir::StmtKind;
using mpi::Role;

bool isIncrement(const ir::Expr& step, const ir::Expr& variable) {
  if ((step.kind != ExprKind::Assign && step.kind != ExprKind::PostAssign) || !sameExpr(step.operands[0], variable))
    return false;
  const ir::Expr& value = ir::withoutCasts(step.operands[1]);
  if (step.op == Op::Add) return literalOf(value) == 1;
  return step.op == Op::None && value.kind == ExprKind::Binary && value.op == Op::Add &&
         sameExpr(value.operands[0], variable) && literalOf(value.operands[1]) == 1;
}

std::optional<CountedLoop> countedFor(const ir::Stmt& block) {
  if (block.kind != StmtKind::Block || block.body.size() != 2 || block.body[1].kind != StmtKind::While) return {};
  const ir::Stmt& start = block.body[0];
  const ir::Stmt& loop = block.body[1];
  if (loop.span != block.span || loop.exprs.size() != 2 || start.exprs.empty()) return {};
  const bool assigns = start.exprs[0].kind == ExprKind::Assign && start.exprs[0].op == Op::None;
  if (!assigns && start.kind != StmtKind::Declare) return {};
  const std::vector<ir::Expr>& setting = assigns ? start.exprs[0].operands : start.exprs;
  const ir::Expr& test = ir::withoutCasts(loop.exprs[0]);
  if (setting.size() != 2 || test.kind != ExprKind::Binary || (test.op != Op::Less && test.op != Op::LessEqual) ||
      !sameExpr(test.operands[0], setting[0]) || !isIncrement(loop.exprs[1], setting[0]))
    return {};
  return CountedLoop{&block, &loop, &setting[0], &setting[1], &test.operands[1], test.op == Op::LessEqual};
}

}  // namespace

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

std::optional<int64_t> literalOf(const ir::Expr& expr) {
  const ir::Expr& bare = ir::withoutCasts(expr);
  if (bare.kind == ExprKind::Integer) return bare.integer;
  if (bare.kind == ExprKind::Unary && bare.op == Op::Negate) {
    if (const auto value = literalOf(bare.operands[0]); value && *value != INT64_MIN) return -*value;
  }
  return std::nullopt;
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
  return sameExpr(whole, part) ||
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

std::optional<CountedLoop> countedLoop(const ir::Stmt& stmt) {
  std::optional<CountedLoop> counted = countedFor(stmt);
  if (stmt.kind == StmtKind::Do &&
      (stmt.exprs.size() < 4 || stmt.exprs[3].kind == ExprKind::Absent || literalOf(stmt.exprs[3]) == 1))
    counted = CountedLoop{&stmt, &stmt, &stmt.exprs[0], &stmt.exprs[1], &stmt.exprs[2]};
  if (!counted) return counted;
  bool isAssigned = false;
  ir::forEachExpr(counted->loop->body, [&](const ir::Expr& expr) {
    isAssigned |= (expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign) &&
                  sameExpr(expr.operands.front(), *counted->variable);
  });
  return isAssigned ? std::nullopt : counted;
}

std::vector<const ir::Stmt*> activeStatements(const std::vector<ir::Stmt>& body) {
  std::vector<const ir::Stmt*> active;
  for (const ir::Stmt& stmt : body) {
    if (stmt.kind != StmtKind::Label && (stmt.kind != StmtKind::Block || !stmt.body.empty())) active.push_back(&stmt);
  }
  return active;
}

bool callsMissingCode(const ir::Program& program) {
  bool found = false;
  for (const ir::Function* function : program.functions) {
    found |= function->hasErrors;
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
      found |= expr.kind == ExprKind::Call && !expr.isVirtual && !expr.isSystemCall && !program.function(expr.name);
    });
  }
  return found;
}

}  // namespace mpils::rules
