#include <algorithm>
#include <set>

#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/blocks.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;
using rewrite::sameExpr;

// The table gives these arguments no role.
constexpr size_t cartDimensions = 1;
constexpr size_t shiftDirection = 1;
constexpr size_t shiftDistance = 2;
constexpr size_t shiftSource = 3;

/// The one MPI call that sets a variable before `use`, or an empty site.
ir::Site originOf(const Context& context, const ir::Site& use) {
  const ir::Expr& place = ir::withoutCasts(*use.expr);
  if (!ir::isPlace(place) || place.kind == ir::ExprKind::Index) return {};
  const flow::Trace writes = context.facts.writesBefore(*use.function, context.facts.cfg(*use.function).nodeOf(place),
                                                        context.facts.regionOf(*use.function, place));
  ir::Site origin;
  for (const ir::Site& write : writes.sites) {
    const ir::Stmt* stmt = context.facts.cfg(*write.function).stmtOf(*write.expr);
    if (stmt && stmt->kind == ir::StmtKind::Declare &&
        (stmt->exprs.size() < 2 || stmt->exprs[1].kind == ir::ExprKind::Absent))
      continue;
    if (origin || !stmt || !rewrite::soleMpiCall(*stmt)) return {};
    origin = {write.function, rewrite::soleMpiCall(*stmt)};
  }
  return writes.isComplete ? origin : ir::Site();
}

/// A peer's place in MPI's order of Cartesian neighbours: for each dimension the lower one, then the upper one.
std::optional<int64_t> neighbourIndex(const Context& context, const ir::Site& call, Role peerRole) {
  const ir::Expr& peer = *ir::argumentOf(*call.expr, peerRole);
  const ir::Site shift = originOf(context, {call.function, &peer});
  if (!shift || ir::routineOf(*shift.expr)->operation != Operation::CartShift ||
      shift.expr->operands.size() < shiftSource + 2)
    return {};
  const std::vector<ir::Expr>& arguments = shift.expr->operands;
  const auto direction = literalOf(arguments[shiftDirection]);
  const bool isSameGrid = originOf(context, {shift.function, &arguments.front()}) ==
                          originOf(context, {call.function, ir::argumentOf(*call.expr, Role::Comm)});
  if (!direction || literalOf(arguments[shiftDistance]) != 1 || !isSameGrid || !placeAt(arguments[shiftSource]))
    return {};
  const bool isLower = context.facts.regionOf(*shift.function, *placeAt(arguments[shiftSource])) ==
                       context.facts.regionOf(*call.function, ir::withoutCasts(peer));
  return 2 * *direction + (isLower ? 0 : 1);
}

/// The Sendrecv calls from `index` on that swap one block with each neighbour of a grid, in the collective's layout.
std::vector<ir::Site> exchangeWithGrid(const Context& context, const ir::Function& function, const rewrite::Body& body,
                                       size_t index) {
  const ir::Expr* first = rewrite::soleMpiCall(body[index]);
  if (!first || ir::routineOf(*first) != &routineFor(Operation::Sendrecv) || buffersOf(*first).size() != 2 ||
      !ir::argumentOf(*first, Role::Comm))
    return {};
  const ir::Site grid = originOf(context, {&function, ir::argumentOf(*first, Role::Comm)});
  if (!grid || ir::routineOf(*grid.expr)->operation != Operation::CartCreate) return {};
  const size_t neighbours = 2 * literalOf(grid.expr->operands[cartDimensions]).value_or(0);
  const std::vector<BufferArgument> model = buffersOf(*first);
  if (!baseOf(*model[0].address) || !baseOf(*model[1].address) ||
      sameExpr(*baseOf(*model[0].address), *baseOf(*model[1].address)))
    return {};

  Values values(context.facts);
  std::vector<ir::Site> calls;
  std::set<int64_t> served;
  for (; calls.size() < neighbours && index < body.size(); ++index) {
    const ir::Site call{&function, rewrite::soleMpiCall(body[index])};
    if (!call || call.expr->integer != first->integer || buffersOf(*call.expr).size() != 2 ||
        !ir::argumentOf(*call.expr, Role::Comm) ||
        !sameExpr(*ir::argumentOf(*call.expr, Role::Comm), *ir::argumentOf(*first, Role::Comm)))
      return {};
    const auto to = neighbourIndex(context, call, Role::Destination),
               from = neighbourIndex(context, call, Role::Source);
    const ir::Expr* status = ir::argumentOf(*call.expr, Role::Status);
    if (!to || from != (*to ^ 1) || !served.insert(*to).second ||
        (keepsStatus(status) &&
         isReadAfter(context.facts, function, body[index], context.facts.targetOf(function, *status))))
      return {};
    for (const size_t side : {0, 1}) {
      const BufferArgument buffer = buffersOf(*call.expr)[side];
      if (blockOf(context.facts, values, function, buffer) != (side == 0 ? to : from) ||
          !sameExpr(*buffer.count, *model[0].count) || !sameExpr(*buffer.type, *model[0].type) ||
          !sameExpr(*baseOf(*buffer.address), *baseOf(*model[side].address)))
        return {};
    }
    calls.push_back(call);
  }
  return calls.size() == neighbours ? calls : std::vector<ir::Site>();
}

void check(const Context& context, std::vector<Detection>& found) {
  forEachBodyWithMpi(context, [&](const ir::Function& function, const rewrite::Body& body) {
    for (size_t index = 0; index < body.size(); ++index) {
      const std::vector<ir::Site> calls = exchangeWithGrid(context, function, body, index);
      if (calls.empty() || context.facts.guardOf(calls.front()).kind != flow::GuardKind::AllRanks) continue;
      report(found, calls.front(), Severity::Hint,
             "These " + std::to_string(calls.size()) +
                 " exchanges with the grid's neighbours are one MPI_Neighbor_alltoall")
          .partners = calls;
      index += calls.size() - 1;
    }
  });
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  rewrite::Editor editor(context.program, *detection.site.function);
  rewrite::Arguments arguments = editor.argumentsOf(*detection.site.expr);
  for (const BufferArgument& buffer : buffersOf(*detection.site.expr))
    arguments[buffer.role] = wholeArray(editor, buffer);
  editor.replaceCall(*detection.site.expr, routineFor(Operation::NeighborAlltoall), arguments);
  for (const ir::Site& call : detection.partners) {
    if (call != detection.site) editor.remove(rewrite::Cursor::of(call)->stmt());
  }
  offer(fixes, editor, "Replace with MPI_Neighbor_alltoall", false);
  return fixes;
}

const Registration registration{Rule{
    .name = "neighborhood-collective",
    .family = Family::Upgrade,
    .what = "MPI_Sendrecv calls swap one block of an array with each neighbour of a Cartesian grid.",
    .why = "One MPI_Neighbor_alltoall lets the library move all the blocks at once.",
    .example = "MPI_Sendrecv(out[0], n, MPI_DOUBLE, lo, 0, in[1], n, MPI_DOUBLE, hi, 0, grid, MPI_STATUS_IGNORE);\n"
               "MPI_Sendrecv(out[1], n, MPI_DOUBLE, hi, 0, in[0], n, MPI_DOUBLE, lo, 0, grid, MPI_STATUS_IGNORE);",
    .remedy = "Call the collective. The fix is not safe: libraries before MPI 4.0 disagree on periodic dimensions of "
              "one or two ranks.",
    .check = check,
}};
const Registration fixer{Fixer{"neighborhood-collective", propose}};

}  // namespace
}  // namespace mpils::rules
