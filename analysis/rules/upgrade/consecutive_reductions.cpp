#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "analysis/flow/calls.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/redundant/ordering.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

const ir::Expr* scalarOf(const ir::Expr& call, Role role) {
  const ir::Expr* address = ir::argumentOf(call, role);
  if (isConstant(address, mpi::Meaning::InPlace)) address = ir::argumentOf(call, Role::RecvBuffer);
  const ir::Expr* place = address ? ir::placeAt(*address) : nullptr;
  const bool isNumber =
      place && ir::isPlace(*place) && (ir::isInteger(place->type) || place->type->kind == ir::TypeKind::Real);
  return isNumber ? place : nullptr;
}

/// An MPI_Allreduce or MPI_Reduce of one number under a predefined operator, or null.
const ir::Expr* scalarReduction(const ir::Stmt& stmt) {
  const ir::Expr* call = edit::soleMpiCall(stmt);
  if (!call || stmt.fromMacro ||
      (ir::routineOf(*call) != &routineFor(mpi::Operation::Allreduce) &&
       ir::routineOf(*call) != &routineFor(mpi::Operation::Reduce)))
    return nullptr;
  const ir::Expr *in = scalarOf(*call, Role::SendBuffer), *out = scalarOf(*call, Role::RecvBuffer);
  if (!in || !out || in->type != out->type || !ir::argumentOf(*call, Role::Comm)) return nullptr;
  const mpi::Constant* datatype = ir::constantOf(*ir::argumentOf(*call, Role::Datatype));
  const bool isOneNumber =
      literalOf(*ir::argumentOf(*call, Role::Count)) == 1 && datatype && datatype->bytes == in->type->size;
  return isOneNumber && ir::constantOf(*ir::argumentOf(*call, Role::Op)) ? call : nullptr;
}

bool canJoin(const Context& context, const ir::Site& earlier, const ir::Expr& later) {
  if (earlier.expr->integer != later.integer || !sharesErrorCode(context, earlier, {earlier.function, &later}))
    return false;
  // The array that they share is declared with today's type.
  const ir::Expr& datatype = *ir::argumentOf(later, Role::Datatype);
  if (!boost::iequals(ir::textOf(context.program, *earlier.function, datatype.span), ir::constantOf(datatype)->name))
    return false;
  for (const Role role : {Role::Datatype, Role::Op, Role::Root, Role::Comm}) {
    const ir::Expr* argument = ir::argumentOf(later, role);
    if (argument && !ir::isSameExpr(*ir::argumentOf(*earlier.expr, role), *argument)) return false;
  }
  const flow::Access result{context.facts.regionOf(*earlier.function, *scalarOf(*earlier.expr, Role::RecvBuffer))};
  return scalarOf(later, Role::SendBuffer)->type == scalarOf(*earlier.expr, Role::SendBuffer)->type &&
         !context.facts.mayRead(context.facts.effectsOf(*earlier.function, later), result);
}

/// Once in a run, the saving is nothing.
bool isRepeated(const Context& context, const ir::Site& call, int depth = 0) {
  const flow::Cfg& cfg = context.facts.cfg(*call.function);
  constexpr int maxCallers = 3;
  return (cfg.nodeOf(*call.expr) != flow::noNode && cfg.isInCycle(cfg.nodeOf(*call.expr))) ||
         (depth < maxCallers && std::ranges::any_of(
                                    context.facts.callersOf(*call.function),
                                    [&](const ir::Site& caller) { return isRepeated(context, caller, depth + 1); }));
}

/// The runs of two or more reductions that could be one.
std::vector<std::vector<ir::Site>> batchesIn(const Context& context, const ir::Function& function,
                                             const edit::Body& body) {
  std::vector<std::vector<ir::Site>> batches;
  for (size_t index = 0; index < body.size();) {
    std::vector<ir::Site> calls;
    for (; index < body.size(); ++index) {
      const ir::Expr* call = scalarReduction(body[index]);
      if (!call ||
          !std::ranges::all_of(calls, [&](const ir::Site& earlier) { return canJoin(context, earlier, *call); }))
        break;
      calls.push_back({&function, call});
    }
    index += calls.empty();
    if (calls.size() > 1) batches.push_back(std::move(calls));
  }
  return batches;
}

/// Only the root's variables may change. Empty if no variable holds the rank in that communicator.
std::optional<std::string> rootTest(const Context& context, edit::Editor& editor, const ir::Site& call) {
  const ir::Stmt& stmt = edit::Cursor::of(call)->stmt();
  RankTable table(context.facts, {4, 5});
  const auto rank = table.rankAt(editor, stmt, table.all());
  const auto isOtherRank = [&](const ir::Site& other) {
    return ir::routineOf(*other.expr)->operation == mpi::Operation::CommRank &&
           !flow::haveSameComm(context.facts, call, other);
  };
  if (!rank || std::ranges::any_of(context.facts.mpiCalls(), isOtherRank)) return std::nullopt;
  return editor.compare(*rank, ir::Op::Equal, editor.text(*ir::argumentOf(*call.expr, Role::Root)));
}

std::vector<Fix> fixesFor(const Context& context, const std::vector<ir::Site>& calls) {
  std::vector<Fix> fixes;
  const ir::Expr& first = *calls.front().expr;
  const ir::Stmt& stmt = edit::Cursor::of(calls.front())->stmt();
  edit::Editor editor(context.program, *calls.front().function);
  const bool hasRoot = ir::routineOf(first)->has(Role::Root);
  const std::string count = std::to_string(calls.size());
  const ir::Type type = scalarOf(first, Role::SendBuffer)->type;
  const std::string batch = editor.declare({"batch", type, count}, stmt);
  const std::string reduced = hasRoot ? editor.declare({"reduced", type, count}, stmt) : batch;
  edit::Code inputs, results;
  for (const ir::Site& call : calls) {
    inputs.push_back(edit::statement(editor.element(batch, inputs.size()) + " = " +
                                     editor.text(*scalarOf(*call.expr, Role::SendBuffer))));
    results.push_back(edit::statement(editor.text(*scalarOf(*call.expr, Role::RecvBuffer)) + " = " +
                                      editor.element(reduced, results.size())));
    if (call != calls.front()) editor.remove(edit::Cursor::of(call)->stmt());
  }
  const auto test = hasRoot ? rootTest(context, editor, calls.front()) : std::nullopt;
  if (hasRoot && !test) return fixes;
  edit::Arguments arguments = editor.argumentsOf(first);
  arguments[Role::SendBuffer] = hasRoot ? batch : editor.constant("MPI_IN_PLACE");
  arguments[Role::RecvBuffer] = reduced;
  arguments[Role::Count] = count;
  editor.insertBefore(stmt, inputs);
  editor.replaceCall(first, *ir::routineOf(first), arguments);
  editor.insertAfter(stmt, test ? edit::Code{edit::guarded(*test, results)} : results);
  offer(fixes, editor, "Reduce them together", isExactReduction(first));
  return fixes;
}

void check(const Context& context, std::vector<Detection>& found) {
  forEachBodyWithMpi(context, [&](const ir::Function& function, const edit::Body& body) {
    for (const std::vector<ir::Site>& calls : batchesIn(context, function, body)) {
      if (!isRepeated(context, calls[0]) || !isMadeByAllHere(context, calls[0]) || fixesFor(context, calls).empty())
        continue;
      report(found, calls[0], Severity::Hint,
             "These " + std::to_string(calls.size()) + " reductions of one number each can be a single " +
                 routineName(*calls[0].expr))
          .partners = calls;
    }
  });
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  return fixesFor(context, detection.partners);
}

const Registration registration{Rule{
    .id = RuleId::ConsecutiveReductions,
    .family = Family::Upgrade,
    .what = "Neighbouring MPI_Allreduce or MPI_Reduce calls in a loop each reduce one number with the same operator.",
    .why = "Each call pays the network's latency, and one call on a few numbers costs no more than on one.",
    .example = "MPI_Allreduce(&a, &sum_a, 1, MPI_DOUBLE, MPI_SUM, comm);\nMPI_Allreduce(&b, &sum_b, 1, MPI_DOUBLE, "
               "MPI_SUM, comm);",
    .remedy = "Reduce a small array. The fix is safe unless real numbers are added or multiplied, which may round "
              "differently.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::optional<Refactoring> mergeReductions(const Context& context, const ir::Site& call) {
  for (const auto& calls : batchesIn(context, *call.function, edit::Cursor::of(call)->siblings())) {
    if (std::ranges::count(calls, call) == 0) continue;
    const std::string title = "Reduce them together";
    if (!isMadeByAllHere(context, call)) return refused(title, std::string(notMadeByAllHere));
    const std::vector<Fix> fixes = fixesFor(context, calls);
    const bool lacksRank = fixes.empty() && ir::routineOf(*call.expr)->has(Role::Root);
    return lacksRank ? refused(title, "no variable here surely holds the rank in this communicator")
                     : firstOf(fixes, title);
  }
  return std::nullopt;
}

}  // namespace mpils::rules
