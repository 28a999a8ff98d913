#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::Role;

const ir::Expr* statusOf(const ir::Expr& call) {
  const ir::Expr* one = ir::argumentOf(call, Role::Status);
  return one ? one : ir::argumentOf(call, Role::Statuses);
}

/// The status argument if it is a whole variable, whose size is therefore known.
const ir::Expr* variableOf(const ir::Site& call) {
  const ir::Expr* argument = statusOf(*call.expr);
  const ir::Expr* place = argument ? ir::placeAt(*argument) : nullptr;
  if (!place || (place->kind != ir::ExprKind::Local && place->kind != ir::ExprKind::Global)) return nullptr;
  const bool isComplete = !isFortran(call.function->language) || call.function->binding == ir::Binding::UseMpiF08 ||
                          edit::errorArgumentOf(*call.expr);
  const ir::TypeKind kind = ir::innermostElement(place->type)->kind;
  const bool isTyped = kind == ir::TypeKind::Status || kind == ir::TypeKind::Signed || kind == ir::TypeKind::Real;
  return isComplete && isTyped && place->type->size > 0 ? place : nullptr;
}

void check(const Context& context, std::vector<Detection>& found) {
  constexpr int64_t statusBytes = mpi::statusIntegers * sizeof(int32_t);
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const ir::Expr* variable = variableOf(call);
    if (!variable) continue;
    const ir::Expr* count = ir::argumentOf(*call.expr, Role::RequestCount);
    const bool takesMany = ir::routineOf(*call.expr)->has(Role::Statuses);
    const int64_t wanted = takesMany && count ? literalOf(*count).value_or(1) : 1;
    const int64_t room = variable->type->size / statusBytes;
    if (room >= wanted) continue;
    const std::string name = "`" + nameOf(context.program, *call.function, *variable) + "`";
    const std::string routine = routineName(*call.expr);
    report(found, call, Severity::Error,
           room == 0 ? name + " is too small for a status, so " + routine +
                           " writes past it: it must be an integer array of MPI_STATUS_SIZE"
                     : routine + " writes " + std::to_string(wanted) + " statuses, and " + name + " holds " +
                           std::to_string(room));
  }
}

/// Whether the variable is nothing but a status that calls fill in.
bool isOnlyFilled(const ir::Function& function, const ir::Expr& variable) {
  int uses = 0;
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    uses -= stmt.kind == ir::StmtKind::Declare && ir::isSameExpr(stmt.exprs.front(), variable);
  });
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Local) uses += expr.integer == variable.integer;
    const ir::Expr* status = statusOf(expr);
    if (!status || !mentions(*status, variable)) return;
    const mpi::Routine& routine = *ir::routineOf(expr);
    uses -= routine.parameters[status - expr.operands.data()].direction == mpi::Direction::Out;
  });
  return uses == 0;
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Function& function = *detection.site.function;
  const ir::Expr& variable = *variableOf(detection.site);
  if (variable.kind != ir::ExprKind::Local) return fixes;
  const bool takesMany = ir::routineOf(*detection.site.expr)->has(Role::Statuses);
  const ir::Span declared = function.locals[variable.integer].span;
  const bool isOnlyStatus = isOnlyFilled(function, variable);
  if (isFortran(function.language) && !takesMany && ir::isInteger(variable.type) && declared.end > declared.begin &&
      isOnlyStatus) {
    edit::Editor editor(context.program, function);
    editor.replaceSpan({declared.end, declared.end}, "(" + editor.constant("MPI_STATUS_SIZE") + ")");
    offer(fixes, editor, "Declare `" + function.locals[variable.integer].name.str() + "` with MPI_STATUS_SIZE elements",
          true);
  }
  edit::Editor editor(context.program, function);
  const std::string ignore = editor.constant(takesMany ? "MPI_STATUSES_IGNORE" : "MPI_STATUS_IGNORE");
  editor.replaceExpr(*statusOf(*detection.site.expr), ignore);
  if (isOnlyStatus) offer(fixes, editor, "Pass " + ignore, true);
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::ScalarStatus,
    .family = Family::Argument,
    .what = "A Fortran status is a scalar, or one status stands where a call fills in several.",
    .why = "MPI overwrites the variables that lie behind it.",
    .example = "integer :: status\ncall MPI_Recv(u, n, MPI_REAL, left, tag, comm, status, ierr)",
    .remedy = "Declare `status(MPI_STATUS_SIZE)`, or pass MPI_STATUS_IGNORE. Both fixes are safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
