// The first fix of missing-halo-exchange: messages to and from the ranks on either side.
#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/halo_edges.h"
#include "analysis/rules/data/halo_findings.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/rule.h"
#include "analysis/rules/support/offer.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using mpi::Operation;
using mpi::Role;

class Exchange {
 public:
  Exchange(const Context& context, const Halo& halo)
      : facts_(context.facts), halo_(halo), editor_(context.program, *halo.stencil.function), edges_(halo, editor_) {}

  std::vector<Fix> propose() {
    comm_ = edges_.commText(facts_);
    const std::string rank = variableFor(Operation::CommRank, Role::Rank, "rank");
    const std::string size = variableFor(Operation::CommSize, Role::Size, "nranks");
    const std::string lower = neighbour("lower", rank + " - 1", editor_.compare(rank, Op::Equal, "0"));
    const std::string upper = neighbour("upper", rank + " + 1", editor_.compare(rank, Op::Equal, size + " - 1"));
    const int64_t width = halo_.stencil.width;
    if (halo_.fillsBelow) shift(edges_.fromEnd(-width), upper, edges_.fromFirst(-width), lower);
    if (halo_.fillsAbove) shift(edges_.fromFirst(0), lower, edges_.fromEnd(0), upper);
    editor_.insertBefore(halo_.before, code_);
    std::vector<Fix> fixes;
    offer(fixes, editor_, "Exchange the ghost cells with MPI_Sendrecv", false);
    return fixes;
  }

 private:
  std::string declare(const std::string& wish) {
    return editor_.declare({wish, ir::scalarType(ir::TypeKind::Signed, 4, editor_.isFortran() ? "integer(4)" : "int")},
                           halo_.before);
  }

  std::string variableFor(Operation operation, Role role, const std::string& wish) {
    for (const ir::Site& site : facts_.mpiCalls()) {
      if (site.function != halo_.stencil.function || ir::routineOf(*site.expr)->operation != operation) continue;
      const Expr* output = ir::argumentOf(*site.expr, role);
      const Expr* comm = ir::argumentOf(*site.expr, Role::Comm);
      const bool isUsable =
          output && comm && output->kind == ExprKind::AddressOf && site.expr->span.end < halo_.before.span.begin;
      if (isUsable && editor_.text(*comm) == comm_) return editor_.text(output->operands[0]);
    }
    std::string name = declare(wish);
    code_.push_back(
        editor_.call(routineFor(operation), {{Role::Comm, comm_}, {role, editor_.isFortran() ? name : "&" + name}}));
    return name;
  }

  std::string neighbour(const std::string& wish, const std::string& value, const std::string& isAtEnd) {
    std::string name = declare(wish);
    code_.push_back(edit::statement(name + " = " + value));
    code_.push_back(edit::guarded(isAtEnd, {edit::statement(name + " = " + editor_.constant("MPI_PROC_NULL"))}));
    return name;
  }

  void shift(const std::string& from, const std::string& destination, const std::string& to,
             const std::string& source) {
    const auto [sent, length] = edges_.at(from);
    const std::string width = std::to_string(halo_.stencil.width);
    const std::string count = length.empty() ? width : halo_.stencil.width == 1 ? length : width + " * " + length;
    const std::string type = editor_.datatypeFor(ir::innermostElement(halo_.element().type));
    code_.push_back(editor_.call(routineFor(Operation::Sendrecv), {{Role::SendBuffer, sent},
                                                                   {Role::SendCount, count},
                                                                   {Role::SendType, type},
                                                                   {Role::Destination, destination},
                                                                   {Role::SendTag, "0"},
                                                                   {Role::RecvBuffer, edges_.at(to).buffer},
                                                                   {Role::RecvCount, count},
                                                                   {Role::RecvType, type},
                                                                   {Role::Source, source},
                                                                   {Role::RecvTag, "0"},
                                                                   {Role::Comm, comm_}}));
  }

  const flow::Facts& facts_;
  const Halo& halo_;
  edit::Editor editor_;
  Edges edges_;
  edit::Code code_;
  std::string comm_;
};

}  // namespace

std::vector<Fix> insertHaloExchange(const Context& context, const Detection& detection) {
  const ir::Function& function = *detection.site.function;
  const flow::Cfg& cfg = context.facts.cfg(function);
  const std::optional<HaloFinding> finding = haloFindingAt(context, detection.site);
  for (const Stencil& stencil : findStencils(context.facts, function)) {
    if (!finding || stencil.array != context.facts.regionOf(function, *detection.site.expr) ||
        !cfg.encloses(*stencil.sweep, *cfg.stmtOf(*detection.site.expr)))
      continue;
    // Out of the loops over the other dimensions, each of which holds nothing else.
    edit::Cursor sweep = *edit::Cursor::of(function, *stencil.sweep);
    const auto written = [&] { return ir::isLoop(sweep.stmt()) ? &edit::writtenLoop(sweep) : &sweep.stmt(); };
    for (size_t outer = 1; outer < subscriptsOf(*detection.site.expr).size(); ++outer) {
      const std::optional<edit::Cursor> loop = edit::Cursor::of(function, *written())->innermostLoop();
      if (loop && loop->stmt().body.size() == 1) sweep = *loop;
    }
    const flow::GuardKind guard = context.facts.guardOf(function, *written()).kind;
    if (guard != flow::GuardKind::AllRanks) return {};
    const Halo halo{stencil, *written(), finding->lacks(false), finding->lacks(true)};
    // The plan needs another library, so it is never the first fix, which --unsafe-fixes applies.
    std::vector<Fix> fixes = Exchange(context, halo).propose();
    if (!fixes.empty()) offerHaloPlan(context, halo, fixes);
    return fixes;
  }
  return {};
}

}  // namespace mpils::rules
