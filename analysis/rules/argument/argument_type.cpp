#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/mpi/plans.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::TypeKind;
using mpi::ValueType;

constexpr int64_t defaultBytes = 4;
constexpr int64_t wideBytes = 8;

/// The kind that a parameter takes, as Fortran names it. Empty for a default integer.
std::string_view kindNameOf(ValueType type) {
  return type == ValueType::Aint     ? "MPI_ADDRESS_KIND"
         : type == ValueType::Offset ? "MPI_OFFSET_KIND"
         : type == ValueType::Count  ? "MPI_COUNT_KIND"
                                     : "";
}

bool takesInteger(const mpi::Parameter& parameter) {
  return parameter.type == ValueType::Int || parameter.type == ValueType::Handle || !kindNameOf(parameter.type).empty();
}

const ir::Expr& valueOf(const ir::Expr& argument) {
  return argument.kind == ir::ExprKind::AddressOf ? argument.operands.front() : argument;
}

bool fits(const mpi::Parameter& parameter, const ir::Expr& value) {
  const ir::Type type = ir::innermostElement(value.type);
  if (type->kind == TypeKind::Real || type->kind == TypeKind::Complex || type->kind == TypeKind::Record) return false;
  return type->kind != TypeKind::Signed || type->size == 0 || ir::constantOf(value) ||
         type->size == (kindNameOf(parameter.type).empty() ? defaultBytes : wideBytes);
}

void checkCall(const Context& context, ir::Site call, std::vector<Detection>& found) {
  const mpi::Routine& routine = *ir::routineOf(*call.expr);
  const ir::Binding binding = call.function->binding;
  const ir::Expr* error = edit::errorArgumentOf(*call.expr);
  // The compiler checks calls under mpi_f08, and the routines that MPI 3.0 removed took default integers for addresses.
  if ((binding != ir::Binding::MpifH && binding != ir::Binding::UseMpi) || !error || routine.isRemoved ||
      mpi::planStepOf(routine) != mpi::PlanStep::None || valueOf(*error).type->kind != TypeKind::Signed ||
      context.facts.cfg(*call.function).nodeOf(*call.expr) == flow::noNode)
    return;
  // With 8-byte default integers, MPI may be built either way.
  if (valueOf(*error).type->size != defaultBytes) return;
  for (size_t index = 0; index < routine.parameters.size(); ++index) {
    const mpi::Parameter& parameter = routine.parameters[index];
    const ir::Expr& value = valueOf(call.expr->operands[index]);
    if (parameter.onlyInC || !takesInteger(parameter) || parameter.significance == mpi::Significance::RootOnly ||
        fits(parameter, value))
      continue;
    const std::string_view kind = kindNameOf(parameter.type);
    const ir::Type type = ir::innermostElement(value.type);
    // The low half of a longer integer comes first on the usual machines.
    const bool worksByLuck = ir::isInteger(type) && type->size > defaultBytes && !parameter.isAddress();
    const auto isSameCause = [&](const Detection& other) {
      return other.site.function == call.function && other.finding.severity == Severity::Warning;
    };
    if (const auto earlier = std::ranges::find_if(found, isSameCause); worksByLuck && earlier != found.end()) {
      earlier->finding.related.push_back({context.program.locate(call), "this call passes a longer integer too"});
      return;
    }
    Detection& detection =
        report(found, call, worksByLuck ? Severity::Warning : Severity::Error,
               ir::quote(context.program, {call.function, &value}) + " is " +
                   (type->kind == TypeKind::Record ? "a structure" : ir::describe(type)) + ", but `" +
                   std::string(parameter.name) + "` of " + std::string(routine.name) + " is " +
                   (kind.empty() ? "a default integer" : "integer(" + std::string(kind) + ")"));
    if (!parameter.isAddress() && parameter.type != ValueType::Handle && ir::isInteger(value.type))
      detection.partners = {{call.function, &call.expr->operands[index]}};
    return;
  }
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const ir::Site& call : context.facts.mpiCalls()) checkCall(context, call, found);
}

std::vector<Fix> convert(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (detection.partners.empty()) return fixes;
  const ir::Expr& argument = *detection.partners.front().expr;
  const ir::Expr& call = *detection.site.expr;
  const std::string_view kind = kindNameOf(ir::routineOf(call)->parameters[&argument - call.operands.data()].type);
  edit::Editor editor(context.program, *detection.site.function);
  editor.replaceExpr(argument, "int(" + editor.text(argument) + (kind.empty() ? "" : ", " + std::string(kind)) + ")");
  offer(fixes, editor, "Convert it with `int`", !kind.empty());
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::ArgumentType,
    .family = Family::Argument,
    .what =
        "A Fortran call under mpif.h or `use mpi` passes a real, a structure or an integer of another kind where an "
        "integer or a handle belongs.",
    .why = "Without an interface it compiles, and MPI reads or writes other bytes than were meant.",
    .example = "integer(8) :: total\n"
               "call MPI_Bcast(u, total, MPI_REAL, 0, comm, ierr)",
    .remedy = "Declare the argument as the message says, or convert it. The fix is safe where it widens.",
    .check = check,
    .fixes = {convert},
}};

}  // namespace
}  // namespace mpils::rules
