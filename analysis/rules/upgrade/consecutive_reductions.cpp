#include <algorithm>

#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/upgrade/advice.h"

namespace mpils::rules {
namespace {

using mpi::Role;

const ir::Expr* scalarOf(const ir::Expr& call, Role role) {
  const ir::Expr* address = ir::argumentOf(call, role);
  const ir::Expr* place = address ? placeAt(*address) : nullptr;
  const bool isNumber =
      place && ir::isPlace(*place) && (ir::isInteger(place->type) || place->type->kind == ir::TypeKind::Real);
  return isNumber ? place : nullptr;
}

/// An MPI_Allreduce of one number under a predefined operator, or null.
const ir::Expr* scalarReduction(const ir::Stmt& stmt) {
  const ir::Expr* call = rewrite::soleMpiCall(stmt);
  if (!call || call != &stmt.exprs.front() || stmt.fromMacro ||
      ir::routineOf(*call) != &routineFor(mpi::Operation::Allreduce))
    return nullptr;
  const ir::Expr *in = scalarOf(*call, Role::SendBuffer), *out = scalarOf(*call, Role::RecvBuffer);
  if (!in || !out || in->type != out->type || !ir::argumentOf(*call, Role::Comm)) return nullptr;
  const mpi::Constant* datatype = ir::constantOf(*ir::argumentOf(*call, Role::Datatype));
  const bool isOneNumber =
      literalOf(*ir::argumentOf(*call, Role::Count)) == 1 && datatype && datatype->bytes == in->type->size;
  return isOneNumber && ir::constantOf(*ir::argumentOf(*call, Role::Op)) ? call : nullptr;
}

bool canJoin(const Context& context, const ir::Site& earlier, const ir::Expr& later) {
  for (const Role role : {Role::Datatype, Role::Op, Role::Comm}) {
    if (!rewrite::sameExpr(*ir::argumentOf(*earlier.expr, role), *ir::argumentOf(later, role))) return false;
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

void check(const Context& context, std::vector<Detection>& found) {
  forEachBodyWithMpi(context, [&](const ir::Function& function, const rewrite::Body& body) {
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
      if (calls.size() < 2 || !isRepeated(context, calls[0]) || !isMadeByAllHere(context, calls[0])) continue;
      report(found, calls[0], Severity::Hint,
             "These " + std::to_string(calls.size()) + " reductions of one number each can be a single MPI_Allreduce")
          .partners = calls;
    }
  });
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Expr& first = *detection.site.expr;
  const ir::Stmt& stmt = rewrite::Cursor::of(detection.site)->stmt();
  rewrite::Editor editor(context.program, *detection.site.function);
  const std::string count = std::to_string(detection.partners.size());
  const std::string batch = editor.declare({"batch", scalarOf(first, Role::SendBuffer)->type, count}, stmt);
  rewrite::Code code, results;
  for (const ir::Site& call : detection.partners) {
    const std::string element = editor.element(batch, code.size());
    code.push_back(rewrite::statement(element + " = " + editor.text(*scalarOf(*call.expr, Role::SendBuffer))));
    results.push_back(rewrite::statement(editor.text(*scalarOf(*call.expr, Role::RecvBuffer)) + " = " + element));
    if (call != detection.site) editor.remove(rewrite::Cursor::of(call)->stmt());
  }
  rewrite::Arguments arguments = editor.argumentsOf(first);
  arguments[Role::SendBuffer] = editor.constant("MPI_IN_PLACE");
  arguments[Role::RecvBuffer] = batch;
  arguments[Role::Count] = count;
  code.push_back(editor.call(*ir::routineOf(first), arguments));
  code.insert(code.end(), results.begin(), results.end());
  editor.replace(stmt, code);
  offer(fixes, editor, "Reduce them together", isExactReduction(first));
  return fixes;
}

const Registration registration{Rule{
    .name = "consecutive-reductions",
    .family = Family::Upgrade,
    .what = "Neighbouring MPI_Allreduce calls in a loop each reduce one number with the same operator.",
    .why = "Each call pays the network's latency, and one call on a few numbers costs no more than on one.",
    .example = "MPI_Allreduce(&a, &sum_a, 1, MPI_DOUBLE, MPI_SUM, comm);\nMPI_Allreduce(&b, &sum_b, 1, MPI_DOUBLE, "
               "MPI_SUM, comm);",
    .remedy = "Reduce a small array. The fix is safe unless real numbers are added or multiplied, which may round "
              "differently.",
    .check = check,
}};
const Registration fixer{Fixer{"consecutive-reductions", propose}};

}  // namespace
}  // namespace mpils::rules
