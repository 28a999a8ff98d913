#include <algorithm>
#include <array>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/redundant/ordering.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;

bool haveSame(const ir::Expr& left, Role leftRole, const ir::Expr& right, Role rightRole) {
  const ir::Expr *one = ir::argumentOf(left, leftRole), *other = ir::argumentOf(right, rightRole);
  return one && other && ir::isSameExpr(*one, *other);
}

/// Off the root, MPI_Reduce ignores its receive buffer, which may then be the one that it sends.
bool keepsBuffersApart(const flow::Facts& facts, const ir::Site& reduce) {
  const flow::Effects buffers = bufferEffects(facts, reduce);
  return std::ranges::none_of(buffers.reads, [&](const flow::Access& read) {
    return std::ranges::any_of(buffers.writes,
                               [&](const flow::Access& write) { return facts.mayOverlap(read, write); }) &&
           read.expr == ir::argumentOf(*reduce.expr, Role::SendBuffer);
  });
}

/// The broadcast of a reduction's result that follows it with nothing in between that matters to either.
const ir::Expr* broadcastAfter(const Context& context, const ir::Function& function, const edit::Body& body,
                               size_t index) {
  const ir::Expr& reduce = *edit::soleMpiCall(body[index]);
  ++index;
  while (index < body.size() && isIndependent(context.facts, {&function, &reduce}, body[index])) ++index;
  const ir::Expr* next = index < body.size() ? edit::soleMpiCall(body[index]) : nullptr;
  if (!next || ir::routineOf(*next) != &routineFor(Operation::Bcast) ||
      !haveSame(reduce, Role::RecvBuffer, *next, Role::Buffer))
    return nullptr;
  if (!keepsBuffersApart(context.facts, {&function, &reduce}) ||
      !sharesErrorCode(context, {&function, &reduce}, {&function, next}))
    return nullptr;
  const auto isShared = [&](Role role) { return haveSame(reduce, role, *next, role); };
  return std::ranges::all_of(std::array{Role::Count, Role::Datatype, Role::Root, Role::Comm}, isShared) ? next
                                                                                                        : nullptr;
}

void check(const Context& context, std::vector<Detection>& found) {
  forEachBodyWithMpi(context, [&](const ir::Function& function, const edit::Body& body) {
    for (size_t index = 0; index < body.size(); ++index) {
      const ir::Site reduce{&function, edit::soleMpiCall(body[index])};
      if (!reduce || ir::routineOf(*reduce.expr) != &routineFor(Operation::Reduce) ||
          ir::buffersOf(*reduce.expr).size() != 2)
        continue;
      const ir::Site broadcast{&function, broadcastAfter(context, function, body, index)};
      if (!broadcast || !isMadeByAllHere(context, reduce)) continue;
      report(found, reduce, Severity::Hint,
             "This MPI_Reduce and the MPI_Bcast of its result on " +
                 lineOf(context, context.program.locate(broadcast), reduce) + " are one MPI_Allreduce")
          .partners = {broadcast};
    }
  });
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  edit::Editor editor(context.program, *detection.site.function);
  editor.replaceCall(*detection.site.expr, routineFor(Operation::Allreduce), editor.argumentsOf(*detection.site.expr));
  editor.remove(edit::Cursor::of(detection.partners.front())->stmt());
  offer(fixes, editor, "Merge them into MPI_Allreduce", isExactReduction(*detection.site.expr));
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::ReduceThenBroadcast,
    .family = Family::Upgrade,
    .what = "The result of an MPI_Reduce is broadcast unchanged.",
    .why = "MPI_Allreduce does both, in about half the steps.",
    .example = "MPI_Reduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, comm);\nMPI_Bcast(&sum, 1, MPI_DOUBLE, 0, comm);",
    .remedy =
        "Call MPI_Allreduce. The fix is safe unless real numbers are added or multiplied, which may round differently.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::optional<Refactoring> mergeWithBroadcast(const Context& context, const ir::Site& call) {
  const auto cursor = edit::Cursor::of(call);
  if (ir::routineOf(*call.expr) != &routineFor(Operation::Reduce) || edit::soleMpiCall(cursor->stmt()) != call.expr)
    return std::nullopt;
  const auto later = std::span(cursor->siblings()).subspan(cursor->index() + 1);
  const auto broadcast = std::ranges::find_if(later, [&](const ir::Stmt& stmt) {
    const ir::Expr* other = edit::soleMpiCall(stmt);
    return other && ir::routineOf(*other) == &routineFor(Operation::Bcast) &&
           haveSame(*call.expr, Role::RecvBuffer, *other, Role::Buffer);
  });
  if (broadcast == later.end()) return std::nullopt;
  const std::string title = "Merge with the MPI_Bcast into MPI_Allreduce";
  const auto obstacle = std::find_if(later.begin(), broadcast,
                                     [&](const ir::Stmt& stmt) { return !isIndependent(context.facts, call, stmt); });
  if (obstacle != broadcast)
    return refused(title, describeDependence(context.facts, call, *obstacle) + " before the broadcast");
  if (!isMadeByAllHere(context, call)) return refused(title, std::string(notMadeByAllHere));
  const ir::Site partner{call.function, broadcastAfter(context, *call.function, cursor->siblings(), cursor->index())};
  if (!partner) return refused(title, "the two calls differ in count, datatype, root or communicator");
  return firstOf(propose(context, {.site = call, .partners = {partner}}), title);
}

}  // namespace mpils::rules
