// The fix of missing-halo-exchange, for blocks whose edges are contiguous: elements, C's rows, Fortran's columns.
#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/data/stencil.h"
#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using mpi::Operation;
using mpi::Role;

class Exchange {
 public:
  Exchange(const Context& context, const Stencil& stencil, const ir::Stmt& before)
      : facts_(context.facts),
        stencil_(stencil),
        before_(before),
        element_(stencil.below ? *stencil.below : *stencil.above),
        editor_(context.program, *stencil.function) {}

  std::vector<Fix> propose(bool fillsBelow, bool fillsAbove) {
    const flow::Identity comm = facts_.spreadOf(element_).comm;
    comm_ = commText(facts_, editor_, comm.isKnown() ? comm : flow::Identity::world());
    const std::string rank = variableFor(Operation::CommRank, Role::Rank, "rank");
    const std::string size = variableFor(Operation::CommSize, Role::Size, "nranks");
    const std::string lower = neighbour("lower", rank + " - 1", editor_.compare(rank, Op::Equal, "0"));
    const std::string upper = neighbour("upper", rank + " + 1", editor_.compare(rank, Op::Equal, size + " - 1"));
    const int64_t width = stencil_.width;
    const int64_t end = stencil_.limitOffset + 1;
    if (fillsBelow) shift(position(*stencil_.limit, end - width), upper, position(*stencil_.first, -width), lower);
    if (fillsAbove) shift(position(*stencil_.first, 0), lower, position(*stencil_.limit, end), upper);
    editor_.insertBefore(before_, code_);
    std::vector<Fix> fixes;
    offer(fixes, editor_, "Exchange the ghost cells with MPI_Sendrecv", false);
    return fixes;
  }

 private:
  std::string declare(const std::string& wish) {
    return editor_.declare({wish, ir::scalarType(ir::TypeKind::Signed, 4, editor_.isFortran() ? "integer(4)" : "int")},
                           before_);
  }

  std::string variableFor(Operation operation, Role role, const std::string& wish) {
    for (const ir::Site& site : facts_.mpiCalls()) {
      if (site.function != stencil_.function || ir::routineOf(*site.expr)->operation != operation) continue;
      const Expr* output = ir::argumentOf(*site.expr, role);
      const Expr* comm = ir::argumentOf(*site.expr, Role::Comm);
      const bool isUsable =
          output && comm && output->kind == ExprKind::AddressOf && site.expr->span.end < before_.span.begin;
      if (isUsable && editor_.text(*comm) == comm_) return editor_.text(output->operands[0]);
    }
    std::string name = declare(wish);
    code_.push_back(
        editor_.call(routineFor(operation), {{Role::Comm, comm_}, {role, editor_.isFortran() ? name : "&" + name}}));
    return name;
  }

  std::string neighbour(const std::string& wish, const std::string& value, const std::string& isAtEnd) {
    std::string name = declare(wish);
    code_.push_back(rewrite::statement(name + " = " + value));
    code_.push_back(rewrite::guarded(isAtEnd, {rewrite::statement(name + " = " + editor_.constant("MPI_PROC_NULL"))}));
    return name;
  }

  std::string position(const Expr& bound, int64_t offset) {
    const Expr& bare = ir::withoutCasts(bound);
    if (bare.kind == ExprKind::Integer && bare.name.empty()) return std::to_string(bare.integer + offset);
    if (offset == 0) return editor_.text(bare);
    return editor_.operand(bare) + (offset > 0 ? " + " : " - ") + std::to_string(std::abs(offset));
  }

  /// The array without its subscripts.
  const Expr& array() const {
    const Expr* expr = &element_;
    while (expr->kind == ExprKind::Index || expr->kind == ExprKind::AddressOf) expr = &expr->operands[0];
    if (expr->builtin == ir::Builtin::VectorData && expr->operands[0].kind == ExprKind::AddressOf)
      return expr->operands[0].operands[0];
    return *expr;
  }

  /// The `n` of `u[(i - 1) * n + j]`.
  std::string rowLength() {
    const Expr* found = nullptr;
    ir::forEachExpr(*subscriptsOf(element_).front(), [&](const Expr& expr) {
      for (size_t side = 0; !found && expr.kind == ExprKind::Binary && expr.op == Op::Multiply && side < 2; ++side) {
        const Expr& shifted = ir::withoutCasts(expr.operands[side]);
        if (!shifted.operands.empty() && rewrite::sameExpr(shifted.operands[0], *stencil_.variable))
          found = &expr.operands[1 - side];
      }
    });
    if (!found) editor_.fail();
    return found ? editor_.operand(*found) : "";
  }

  /// The buffer that starts at that position, and the length of one edge if it is more than an element.
  std::pair<std::string, std::string> edgeAt(const std::string& index) {
    const std::string name = editor_.text(array());
    const size_t dimensions = subscriptsOf(element_).size();
    const bool isFortran = editor_.isFortran();
    if (dimensions == 1 && !stencil_.isFlat)
      return {isFortran ? name + "(" + index + ")" : "&" + name + "[" + index + "]", ""};
    if (dimensions == 1 && !isFortran) return {"&" + name + "[(" + index + ") * " + rowLength() + "]", rowLength()};
    const bool isSlowest = dimensions == 2 && stencil_.dimension == (isFortran ? 1 : 0) && !stencil_.isFlat;
    if (isSlowest && isFortran && stencil_.width == 1)
      return {name + "(:, " + index + ")", editor_.keyword("size") + "(" + name + ", 1)"};
    const ir::Type row = array().type->element;
    if (!isSlowest || isFortran || row->kind != ir::TypeKind::Array || row->size == 0) editor_.fail();
    return {name + "[" + index + "]", std::to_string(row->size / std::max<int64_t>(element_.type->size, 1))};
  }

  void shift(const std::string& from, const std::string& destination, const std::string& to,
             const std::string& source) {
    const auto [sent, length] = edgeAt(from);
    const std::string width = std::to_string(stencil_.width);
    const std::string count = length.empty() ? width : stencil_.width == 1 ? length : width + " * " + length;
    const std::string type = editor_.datatypeFor(ir::innermostElement(element_.type));
    code_.push_back(editor_.call(routineFor(Operation::Sendrecv), {{Role::SendBuffer, sent},
                                                                   {Role::SendCount, count},
                                                                   {Role::SendType, type},
                                                                   {Role::Destination, destination},
                                                                   {Role::SendTag, "0"},
                                                                   {Role::RecvBuffer, edgeAt(to).first},
                                                                   {Role::RecvCount, count},
                                                                   {Role::RecvType, type},
                                                                   {Role::Source, source},
                                                                   {Role::RecvTag, "0"},
                                                                   {Role::Comm, comm_}}));
  }

  const flow::Facts& facts_;
  const Stencil& stencil_;
  const ir::Stmt& before_;
  const Expr& element_;
  rewrite::Editor editor_;
  rewrite::Code code_;
  std::string comm_;
};

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const ir::Function& function = *detection.site.function;
  for (const Stencil& stencil : findStencils(context.facts, function)) {
    if (stencil.below != detection.site.expr && stencil.above != detection.site.expr) continue;
    // Out of the loops over the other dimensions, each of which holds nothing else.
    rewrite::Cursor sweep = *rewrite::Cursor::of(function, *stencil.sweep);
    const auto written = [&] { return ir::isLoop(sweep.stmt()) ? &rewrite::writtenLoop(sweep) : &sweep.stmt(); };
    for (size_t outer = 1; outer < subscriptsOf(*detection.site.expr).size(); ++outer) {
      const std::optional<rewrite::Cursor> loop = rewrite::Cursor::of(function, *written())->innermostLoop();
      if (loop && loop->stmt().body.size() == 1) sweep = *loop;
    }
    const flow::GuardKind guard = context.facts.guardOf(function, *written()).kind;
    if (guard != flow::GuardKind::AllRanks) return {};
    const bool fillsBelow = stencil.below == detection.site.expr;
    return Exchange(context, stencil, *written()).propose(fillsBelow, !fillsBelow || !detection.partners.empty());
  }
  return {};
}

const Registration fixer{Fixer{"missing-halo-exchange", propose}};

}  // namespace
}  // namespace mpils::rules
