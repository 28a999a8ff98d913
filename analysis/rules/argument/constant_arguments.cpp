#include "analysis/rules/argument/constant_arguments.h"

#include <algorithm>

#include "analysis/rules/collective/partings.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Site;
using mpi::Meaning;
using mpi::Role;

bool isBlamedByRun(const ranks::Report& runs, Site call) {
  const auto blames = [&](const ranks::Fault& fault) { return fault.parties.front().site == call; };
  return std::ranges::any_of(runs.faults, blames) || std::ranges::any_of(runs.functionFaults, blames);
}

/// Reports the first of each call's arguments for which `flawOf` has words.
template <class FlawOf>
void checkArguments(const Context& context, std::vector<Detection>& found, FlawOf flawOf) {
  for (const Site& call : context.facts.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    const size_t given = call.expr->operands.size() - (isFortran(call.function->language) ? 1 : 0);
    // With an argument too few, the others are not what they seem.
    if (given != routine.parameters.size() && call.function->binding != ir::Binding::UseMpiF08) continue;
    for (size_t index = 0; index < std::min(routine.parameters.size(), call.expr->operands.size()); ++index) {
      const mpi::Parameter& parameter = routine.parameters[index];
      const std::string flaw = parameter.significance == mpi::Significance::AllRanks && !parameter.isArray
                                   ? flawOf(call, parameter, ir::withoutCasts(call.expr->operands[index]))
                                   : "";
      const ir::Stmt* stmt = flaw.empty() ? nullptr : context.facts.cfg(*call.function).stmtOf(*call.expr);
      if (!stmt || isBlamedByRun(context.runs, call) || !Values(context.facts).mayRun(*call.function, *stmt)) continue;
      report(found, call, Severity::Warning,
             "`" + std::string(parameter.name) + "` of " + std::string(routine.name) + " " + flaw);
      break;
    }
  }
}

bool isInPlace(const Expr& call) {
  return isConstant(ir::argumentOf(call, Role::SendBuffer), Meaning::InPlace) ||
         isConstant(ir::argumentOf(call, Role::RecvBuffer), Meaning::InPlace);
}

/// MPI ignores the count and datatype that go with MPI_IN_PLACE, and a datatype for no elements.
bool mayBeIgnored(const Expr& call) {
  return isInPlace(call) ||
         std::ranges::any_of(std::array{Role::Count, Role::SendCount, Role::RecvCount}, [&](Role role) {
           return ir::argumentOf(call, role) && ir::literalOf(*ir::argumentOf(call, role)) == 0;
         });
}

std::string ifNegative(const Expr& value) {
  const auto number = ir::constantOf(value) ? std::nullopt : ir::literalOf(value);
  return number && *number < 0 ? "is " + std::to_string(*number) + ", and must not be negative" : "";
}

}  // namespace

void findBadCounts(const Context& context, std::vector<Detection>& found) {
  checkArguments(context, found, [](Site call, const mpi::Parameter& parameter, const Expr& value) -> std::string {
    const Role role = parameter.role;
    if (role == Role::Status && !isFortran(call.function->language) && !ir::constantOf(value) &&
        ir::literalOf(value) == 0)
      return "is a null pointer, which not every MPI takes for MPI_STATUS_IGNORE";
    const bool isCount =
        role == Role::Count || role == Role::SendCount || role == Role::RecvCount || role == Role::RequestCount;
    return isCount && !mayBeIgnored(*call.expr) ? ifNegative(value) : "";
  });
}

void findBadTags(const Context& context, std::vector<Detection>& found) {
  checkArguments(context, found, [](Site, const mpi::Parameter& parameter, const Expr& value) -> std::string {
    if (parameter.role == Role::SendTag && isConstant(&value, Meaning::AnyTag))
      return "is MPI_ANY_TAG, which only a receive may use";
    return parameter.role == Role::SendTag || parameter.role == Role::RecvTag ? ifNegative(value) : "";
  });
}

void findBadPeers(const Context& context, std::vector<Detection>& found) {
  checkArguments(context, found, [](Site, const mpi::Parameter& parameter, const Expr& value) -> std::string {
    const bool isOneRank =
        parameter.role == Role::Destination || parameter.role == Role::Root || parameter.role == Role::TargetRank;
    if (isOneRank && isConstant(&value, Meaning::AnySource)) return "is MPI_ANY_SOURCE, which only a receive may use";
    return isOneRank || parameter.role == Role::Source ? ifNegative(value) : "";
  });
}

void findNullHandles(const Context& context, std::vector<Detection>& found) {
  checkArguments(context, found, [](Site call, const mpi::Parameter& parameter, const Expr& value) -> std::string {
    const mpi::Category category = ir::routineOf(*call.expr)->category;
    const bool isNeeded = (category == mpi::Category::PointToPoint || category == mpi::Category::Collective) &&
                          parameter.role != Role::Other && parameter.direction == mpi::Direction::In &&
                          (parameter.handle != mpi::HandleKind::Datatype || !mayBeIgnored(*call.expr)) &&
                          parameter.handle != mpi::HandleKind::None && parameter.handle != mpi::HandleKind::Info;
    return isNeeded && isConstant(&value, Meaning::NullHandle) ? "is " + std::string(ir::constantOf(value)->name) : "";
  });
}

void findSharedInPlace(const Context& context, std::vector<Detection>& found) {
  checkArguments(context, found, [&](Site call, const mpi::Parameter&, const Expr& value) -> std::string {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    if (!isConstant(&value, Meaning::InPlace) || !routine.has(Role::Root)) return "";
    const bool isSendSide = isConstant(ir::argumentOf(*call.expr, Role::SendBuffer), Meaning::InPlace);
    const Expr* data = baseOf(*ir::argumentOf(*call.expr, isSendSide ? Role::RecvBuffer : Role::SendBuffer));
    // The callers of a wrapper may keep it to the root.
    if (data && parameterOf(*call.function, *data)) return "";
    const auto isForOthers = [&](const Expr* other) {
      return ir::routineOf(*other)->operation == routine.operation && !isInPlace(*other) &&
             (routine.operation != mpi::Operation::Reduce || !data || mentions(*other, *data));
    };
    if (std::ranges::any_of(call.function->contents.mpiCalls, isForOthers) || context.runs.judged.contains(call.expr))
      return "";
    const ir::Stmt* stmt = context.facts.cfg(*call.function).stmtOf(*call.expr);
    EvidenceFinder evidence(context.facts);
    for (const flow::Cfg& cfg = context.facts.cfg(*call.function); stmt; stmt = cfg.parentOf(*stmt)) {
      if (stmt->kind == ir::StmtKind::If && evidence.divisionAt(*call.function, cfg.nodeOf(*stmt)).mayDiffer) return "";
    }
    const bool isShared = partingsOf(context.facts).agreed.contains(call.expr);
    return isShared ? "is MPI_IN_PLACE on every rank, which only the root may pass" : "";
  });
}

}  // namespace mpils::rules
