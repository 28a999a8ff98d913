#include "analysis/flow/writes.h"

#include <algorithm>

#include "analysis/flow/names.h"
#include "analysis/ir/walk.h"
#include "analysis/store/memo.h"

namespace mpils::flow {
namespace {

using ir::Expr;
using ir::ExprKind;
using Kind = Write::Kind;

bool isDataAddress(const Expr& expr) {
  const ExprKind kind = ir::withoutCasts(expr).kind;
  return isAddress(expr) && kind != ExprKind::FunctionRef && expr.type->element->kind != ir::TypeKind::Function;
}

bool mayWriteThrough(const Expr& call, size_t index) {
  const Expr& operand = call.operands[index];
  if (!isDataAddress(operand) || operand.isConstAddress) return false;
  if (const mpi::Routine* routine = ir::routineOf(call))
    return index >= routine->parameters.size() || routine->parameters[index].direction != mpi::Direction::In;
  using enum ir::Builtin;
  switch (call.builtin) {
    case None:
    case Varying:
    case Argument:
    case Swap: return true;
    case Input:
    case FileControl: return index > 0;
    case Format:
    case CopyMemory:
    case SetMemory:
    case VectorAppend:
    case VectorResize: return index == 0;
    default: return false;
  }
}

void addStatement(Writes& writes, const ir::Stmt& stmt) {
  const ir::Function* function = writes.function.get();
  if (stmt.exprs.empty()) return;
  const Expr& first = stmt.exprs.front();
  if (stmt.kind == ir::StmtKind::Declare && stmt.exprs.size() > 1) {
    writes.addInitialiser(*holderOf(function, first), first, stmt.exprs[1]);
  } else if (stmt.kind == ir::StmtKind::Return) {
    writes.addInitialiser({nullptr, function->name, Holder::ofResult}, first, first);
  } else if (stmt.kind == ir::StmtKind::Do || stmt.kind == ir::StmtKind::Opaque) {
    for (const Expr& place : std::span(stmt.exprs).first(stmt.kind == ir::StmtKind::Do ? 1 : stmt.exprs.size())) {
      if (const auto holder = holderOf(function, place)) writes.add({*holder, Kind::Computed, {function, &place}});
    }
  }
}

int64_t localOf(const Write& write) { return write.holder.index; }

}  // namespace

std::optional<Holder> holderOf(const ir::Function* function, const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Local: return function ? std::optional(Holder{function, {}, expr.integer}) : std::nullopt;
    case ExprKind::Global: return Holder{nullptr, expr.name, Holder::ofGlobal};
    case ExprKind::Call: return Holder{nullptr, expr.name, Holder::ofResult};
    case ExprKind::Member: {
      const Expr& whole = expr.operands.front();
      const ir::Type record = ir::innermostElement(whole.type);
      if (record->kind == ir::TypeKind::Handle) return holderOf(function, whole);
      const Name owner = ir::isInCommon(expr) ? whole.name : record->name;
      return owner.empty() ? std::nullopt : std::optional(Holder{nullptr, owner, expr.integer});
    }
    case ExprKind::Binary:
      if (!isPointer(expr)) return std::nullopt;
      [[fallthrough]];
    case ExprKind::Cast:
    case ExprKind::AddressOf:
    case ExprKind::Deref:
    case ExprKind::Index: return holderOf(function, expr.operands.front());
    default: return expr.builtin == ir::Builtin::VectorData ? holderOf(function, expr.operands.front()) : std::nullopt;
  }
}

std::span<const Write> Writes::ofLocal(int64_t index) const {
  return std::ranges::equal_range(local, index, {}, localOf);
}

void Writes::addInitialiser(const Holder& holder, const Expr& cause, const Expr& value) {
  if (value.kind == ExprKind::Absent) return;
  const ir::Site site{function.get(), &cause};
  if (value.kind == ExprKind::List && value.type->kind != ir::TypeKind::Record) {
    for (const Expr& element : value.operands) addInitialiser(holder, cause, element);
  } else if (isDataAddress(value)) {
    add({holder, Kind::Pointing, site, &value});
    const auto lender = holderOf(function.get(), value);
    if (lender && lender != holder) add({*lender, Kind::Lent, site, &value, holder});
  } else {
    add({holder, Kind::Value, site, &value});
  }
}

void Writes::addOperands(const Expr& expr) {
  const ir::Site site{function.get(), &expr};
  if (expr.kind == ExprKind::List && expr.type->kind == ir::TypeKind::Record) lists.push_back(&expr);
  if (ir::isAssignment(expr) || (expr.builtin == ir::Builtin::AllocateArray && !expr.operands.empty())) {
    const Expr& place = expr.operands.front();
    if (place.kind == ExprKind::Index && ir::isFloating(ir::innermostElement(place.type))) return;
    const auto holder = holderOf(function.get(), place);
    if (!holder) return;
    if (expr.builtin == ir::Builtin::AllocateArray) return add({*holder, Kind::Pointing, site, &expr});
    if (expr.op == ir::Op::None) return addInitialiser(*holder, expr, expr.operands[1]);
    return add({*holder, isPointer(place) ? Kind::Pointing : Kind::Computed, site, &expr});
  }
  if (!ir::isCall(expr) && expr.kind != ExprKind::MpiCall && expr.kind != ExprKind::Builtin &&
      expr.kind != ExprKind::Unknown)
    return;
  for (size_t index = 0; index < expr.operands.size(); ++index) {
    const auto holder = mayWriteThrough(expr, index) ? holderOf(function.get(), expr.operands[index]) : std::nullopt;
    if (holder) add({*holder, Kind::Passed, site, &expr.operands[index]});
  }
}

std::shared_ptr<const Writes> writesOf(const std::shared_ptr<const ir::Function>& function) {
  return store::memoOf<const ir::Function*, Writes>(store::Work::Writes).get(function.get(), [&] {
    auto writes = std::make_shared<Writes>(function);
    ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) { addStatement(*writes, stmt); });
    ir::forEachExpr(function->body, [&](const Expr& expr) { writes->addOperands(expr); });
    std::ranges::stable_sort(writes->local, {}, localOf);
    writes->local.shrink_to_fit();
    writes->shared.shrink_to_fit();
    return writes;
  });
}

}  // namespace mpils::flow
