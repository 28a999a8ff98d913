#include "analysis/ranks/world/errors.h"

#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/world/arguments.h"

namespace mpils::ranks {
namespace {

using mpi::Role;

/// What the call's errors are raised on. Null stands for all objects that aren't known.
const void* objectOf(const Call& call) { return call.window ? static_cast<const void*>(call.window) : call.comm; }

Handler handlerOf(World& world, const Call& call) {
  Rank& rank = world.rank(call.rank);
  const auto on = [&](const void* object) {
    const auto found = rank.errorHandlers.find(object);
    return found == rank.errorHandlers.end() ? Handler::Fatal : found->second;
  };
  if (const void* object = objectOf(call)) return std::max(on(object), on(nullptr));
  // A request's errors go to its communicator. Others go to the world before MPI 4.0, and to MPI_COMM_SELF since.
  Handler handler = std::max({on(nullptr), on(&world.everyone()), on(rank.self)});
  for (const auto& [object, own] : rank.errorHandlers) {
    if (call.routine.category == mpi::Category::Request) handler = std::max(handler, own);
  }
  return handler;
}

bool looksAtErrorCode(const Call& call) {
  const ir::Function& function = *call.site.function;
  const ir::Expr& expr = *call.site.expr;
  if (!isFortran(function.language)) {
    bool isDropped = false;
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
      isDropped |= stmt.kind == ir::StmtKind::Expression && &ir::withoutCasts(stmt.exprs[0]) == &expr;
    });
    return !isDropped;
  }
  const ir::Expr* address = expr.operands.size() > call.routine.parameters.size() ? &expr.operands.back() : nullptr;
  if (!address || address->kind != ir::ExprKind::AddressOf) return false;
  const ir::Expr& code = address->operands[0];
  int otherUses = 0;
  ir::forEachExpr(function.body, [&](const ir::Expr& each) {
    otherUses += ir::isSameExpr(each, code);
    if (ir::routineOf(each) && !each.operands.empty()) otherUses -= ir::isSameExpr(each.operands.back(), *address);
  });
  return otherUses > 0 || code.kind != ir::ExprKind::Local;
}

}  // namespace

void trackHandlers(World& world, const Call& call) {
  auto& handlers = world.rank(call.rank).errorHandlers;
  if (call.operation() == mpi::Operation::SetErrhandler) {
    if (!call.routine.has(Role::Comm) && !call.routine.has(Role::Window)) return;
    const auto handler =
        std::ranges::find(call.routine.parameters, mpi::HandleKind::Errhandler, &mpi::Parameter::handle);
    const mpi::Constant* predefined = specialOf(call.arguments[handler - call.routine.parameters.begin()]);
    handlers[objectOf(call)] = !predefined                                         ? Handler::Own
                               : predefined->meaning == mpi::Meaning::ErrorsReturn ? Handler::Returns
                                                                                   : Handler::Fatal;
  } else if (call.comm && call.routine.has(Role::NewComm) && handlers.contains(call.comm)) {
    if (const Communicator* created = communicatorOf(world, call.rank, valueAt(world, call, Role::NewComm)))
      handlers[created] = handlers[call.comm];
  }
}

bool handlesFailure(World& world, const Call& call) {
  const Handler handler = handlerOf(world, call);
  return handler == Handler::Own || (handler == Handler::Returns && looksAtErrorCode(call));
}

}  // namespace mpils::ranks
