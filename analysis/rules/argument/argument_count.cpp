// Fortran calls with too few or too many arguments. One count tells both rules, so they share a file.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/mpi/plans.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

enum class Shortfall : uint8_t { None, ErrorCode, Status, Other };

size_t countGiven(const ir::Expr& call) {
  return std::ranges::count_if(call.operands, [](const ir::Expr& each) { return each.kind != ir::ExprKind::Absent; });
}

/// With `ierror`.
size_t countExpected(const mpi::Routine& routine) {
  return 1 + std::ranges::count(routine.parameters, false, &mpi::Parameter::onlyInC);
}

/// Whether another call of the procedure has this variable as its `ierror`.
bool isErrorVariable(const ir::Function& function, const ir::Expr& argument) {
  const ir::Expr* variable = baseOf(argument);
  bool found = false;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    const ir::Expr* error = edit::errorArgumentOf(expr);
    found |= variable && error && baseOf(*error) && ir::isSameExpr(*baseOf(*error), *variable);
  });
  return found;
}

Shortfall shortfallOf(const ir::Site& call) {
  const mpi::Routine& routine = *ir::routineOf(*call.expr);
  const ir::Binding binding = call.function->binding;
  // The compiler checks calls under mpi_f08.
  if ((binding != ir::Binding::MpifH && binding != ir::Binding::UseMpi) || !routine.returnsErrorCode || routine.onlyInC)
    return Shortfall::None;
  if (mpi::planStepOf(routine) != mpi::PlanStep::None) return Shortfall::None;  // And those of the exchange library.
  const size_t given = countGiven(*call.expr), expected = countExpected(routine);
  if (given == expected) return Shortfall::None;
  if (given + 1 != expected) return Shortfall::Other;
  if (given == 0) return Shortfall::ErrorCode;
  const ir::Expr& last = call.expr->operands[routine.parameters.size() - 1];
  const mpi::Parameter& parameter = routine.parameters.back();
  const ir::Expr* place = ir::placeAt(last);
  const bool isScalar = place && place->kind != ir::ExprKind::Index && ir::isInteger(place->type);
  if (parameter.type == mpi::ValueType::Status && isScalar) return Shortfall::Status;
  return isErrorVariable(*call.function, last) ? Shortfall::Other : Shortfall::ErrorCode;
}

void checkErrorCodes(const Context& context, std::vector<Detection>& found) {
  for (const ir::Site& call : context.facts.mpiCalls()) {
    if (shortfallOf(call) != Shortfall::ErrorCode) continue;
    report(found, call, Severity::Error, routineName(*call.expr) + " lacks its last argument, `ierror`");
  }
}

void checkCounts(const Context& context, std::vector<Detection>& found) {
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const Shortfall shortfall = shortfallOf(call);
    if (shortfall != Shortfall::Status && shortfall != Shortfall::Other) continue;
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    std::string parameters;
    for (const mpi::Parameter& parameter : routine.parameters) {
      if (!parameter.onlyInC) parameters += std::string(parameter.name) + ", ";
    }
    report(found, call, Severity::Error,
           std::string(routine.name) + " takes " + std::to_string(countExpected(routine)) + " arguments (" +
               parameters + "ierror), and this call has " + std::to_string(countGiven(*call.expr)));
  }
}

std::vector<Fix> proposeErrorCode(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  edit::Editor editor(context.program, *detection.site.function);
  const std::string name = editor.errorVariable();
  editor.appendArgument(*detection.site.expr, name);
  offer(fixes, editor, "Add `" + name + "`", true);
  return fixes;
}

std::vector<Fix> proposeStatus(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (shortfallOf(detection.site) != Shortfall::Status) return fixes;
  const mpi::Routine& routine = *ir::routineOf(*detection.site.expr);
  const ir::Expr& last = detection.site.expr->operands[routine.parameters.size() - 1];
  edit::Editor editor(context.program, *detection.site.function);
  const std::string status =
      editor.constant(routine.has(mpi::Role::Statuses) ? "MPI_STATUSES_IGNORE" : "MPI_STATUS_IGNORE");
  editor.replaceExpr(last, status + ", " + editor.text(last));
  offer(fixes, editor, "Add " + status, true);
  return fixes;
}

/// `call MPI_Abort(comm, ierr)` lacks the exit status.
std::vector<Fix> proposeExitStatus(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Expr& call = *detection.site.expr;
  if (ir::routineOf(call)->operation != mpi::Operation::Abort || countGiven(call) != 2) return fixes;
  edit::Editor editor(context.program, *detection.site.function);
  const ir::Expr& code = call.operands[ir::routineOf(call)->positionOf("errorcode")];
  editor.replaceExpr(code, "1, " + editor.text(code));
  offer(fixes, editor, "Abort with the status 1", false);
  return fixes;
}

const Registration errorCodeRule{Rule{
    .id = RuleId::MissingIerror,
    .family = Family::Argument,
    .what = "A Fortran call under mpif.h or `use mpi` lacks its last argument, `ierror`.",
    .why = "With mpif.h it compiles, and MPI stores its error code through whatever is in that argument's place.",
    .example = "call MPI_Bcast(n, 1, MPI_INTEGER, 0, comm)",
    .remedy = "Add an integer variable as the last argument. The fix is safe, and declares one if need be.",
    .check = checkErrorCodes,
    .fixes = {proposeErrorCode},
}};
const Registration countRule{Rule{
    .id = RuleId::ArgumentCount,
    .family = Family::Argument,
    .what = "A Fortran call under mpif.h or `use mpi` has too few or too many arguments.",
    .why = "With mpif.h it compiles, and each argument after the gap is taken for another.",
    .example = "call MPI_Recv(u, n, MPI_REAL, left, tag, comm, ierr)",
    .remedy = "Give the arguments that the message lists. A safe fix adds a forgotten status.",
    .check = checkCounts,
    .fixes = {proposeStatus, proposeExitStatus},
}};

}  // namespace
}  // namespace mpils::rules
