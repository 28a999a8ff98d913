// The second fix of missing-halo-exchange: number the cells globally, and let a plan find who holds the ghosts.
#include <algorithm>

#include "analysis/edit/imports.h"
#include "analysis/ir/walk.h"
#include "analysis/mpi/plans.h"
#include "analysis/rules/data/fixes/halo_plan.h"
#include "analysis/rules/data/halo_edges.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/support/offer.h"

namespace mpils::rules {
namespace {

using edit::statement;
using ir::Op;
using ir::TypeKind;
using mpi::PlanStep;
using mpi::Role;

constexpr std::string_view linkingAdvice = " (link with -lmpils_exchange)";

std::string plus(const std::string& value, int64_t amount) {
  return amount == 0 ? value : value + (amount > 0 ? " + " : " - ") + std::to_string(std::abs(amount));
}

/// The outermost loop around the sweep that all ranks reach and in which the block stays the same, else the sweep.
const ir::Stmt& lifetimeOf(const flow::Facts& facts, const Halo& halo) {
  const ir::Function& function = *halo.stencil.function;
  const ir::Stmt* lifetime = &halo.before;
  while (const auto loop = edit::Cursor::of(function, *lifetime)->innermostLoop()) {
    const ir::Stmt& outer = edit::writtenLoop(*loop);
    const flow::Effects& effects = facts.effectsOf(function, outer);
    const bool isSteady = std::ranges::none_of(
        std::array{halo.stencil.first, halo.stencil.limit},
        [&](const ir::Expr* bound) { return facts.conflict(effects, facts.effectsOf(function, *bound)); });
    if (!isSteady || effects.mayBeEntered || facts.guardOf(function, outer).kind != flow::GuardKind::AllRanks) break;
    lifetime = &outer;
  }
  return *lifetime;
}

class PlanWriter {
 public:
  PlanWriter(const Context& context, const Halo& halo)
      : halo_(halo),
        lifetime_(lifetimeOf(context.facts, halo)),
        editor_(context.program, *halo.stencil.function),
        edges_(halo, editor_),
        isFortran_(editor_.isFortran()),
        below_(halo.fillsBelow ? halo.stencil.width : 0),
        above_(halo.fillsAbove ? halo.stencil.width : 0),
        comm_(edges_.commText(context.facts)) {}

  edit::Editor& write() {
    declareVariables();
    edit::Code code;
    numberCells(code);
    code.push_back(call(PlanStep::FromIds, {comm_, entries(), ids_, addressOf(plan_)}));
    code.push_back(call(PlanStep::SetOwned, {plan_, owned_}));
    releaseArrays(code);
    editor_.insertBefore(lifetime_, code);

    const std::string start = edges_.fromFirst(-below_);
    const Edges::Edge edge = edges_.at(isFortran_ ? start + ":" + edges_.fromEnd(above_ - 1) : start);
    const std::string type = editor_.datatypeFor(ir::innermostElement(halo_.element().type));
    editor_.insertBefore(
        halo_.before, {call(PlanStep::FromOwner, {plan_, edge.buffer, edge.length.empty() ? "1" : edge.length, type})});
    editor_.insertAfter(lifetime_, {call(PlanStep::Free, {addressOf(plan_)})});
    return editor_;
  }

 private:
  std::string addressOf(const std::string& name) const { return isFortran_ ? name : "&" + name; }
  std::string entries() const { return plus(count_, below_ + above_); }
  std::string at(const std::string& array) const {
    return array + (isFortran_ ? "(" + cell_ + ")" : "[" + cell_ + "]");
  }

  edit::Snippet call(PlanStep step, const std::vector<std::string>& arguments) {
    return editor_.callWith(mpi::planRoutine(step), arguments);
  }

  std::string declare(const std::string& wish, TypeKind kind, int64_t size, std::string_view inC,
                      bool isArray = false) {
    return editor_.declare({wish, ir::scalarType(kind, size, inC), isArray && isFortran_ ? ":" : ""}, lifetime_);
  }

  void declareVariables() {
    if (isFortran_) {
      plan_ = editor_.freshName("halo");
      editor_.specify(editor_.keyword("type") + "(" + editor_.keyword("mpils_plan") + ") :: " + plan_);
    } else {
      plan_ = declare("halo", TypeKind::Signed, 8, "mpils_plan");
    }
    count_ = declare("halo_count", TypeKind::Signed, 8, "int64_t");
    end_ = declare("halo_end", TypeKind::Signed, 8, "int64_t");
    cell_ = declare("halo_cell", TypeKind::Signed, 8, "int64_t");
    ids_ = declare("halo_ids", TypeKind::Signed, 8, "int64_t*", true);
    owned_ = declare("halo_owned", TypeKind::Bool, 4, "unsigned char*", true);
  }

  std::string ownCount() {
    const ir::Expr& first = *halo_.stencil.first;
    const std::optional<int64_t> literal = literalOf(first);
    return literal ? edges_.fromEnd(-*literal) : edges_.fromEnd(0) + " - " + editor_.operand(first);
  }

  void numberCells(edit::Code& code) {
    code.push_back(statement(count_ + " = " + ownCount()));
    code.push_back(editor_.call(routineFor(mpi::Operation::Scan),
                                {{Role::SendBuffer, addressOf(count_)},
                                 {Role::RecvBuffer, addressOf(end_)},
                                 {Role::Count, "1"},
                                 {Role::Datatype, editor_.constant(isFortran_ ? "MPI_INTEGER8" : "MPI_INT64_T")},
                                 {Role::Op, operatorText(editor_, Op::Add)},
                                 {Role::Comm, comm_}}));
    if (isFortran_) {
      code.push_back(statement(editor_.keyword("allocate") + "(" + ids_ + "(" + entries() + "), " + owned_ + "(" +
                               entries() + "))"));
    } else {
      code.push_back(statement(ids_ + " = (int64_t*)calloc(" + entries() + ", sizeof(int64_t))"));
      code.push_back(statement(owned_ + " = (unsigned char*)calloc(" + entries() + ", 1)"));
    }
    const int64_t origin = isFortran_ ? 1 : 0;
    const std::string afterGhosts = editor_.compare(cell_, Op::GreaterEqual, std::to_string(below_ + origin));
    const std::string beforeGhosts = editor_.compare(cell_, Op::Less, plus(count_, below_ + origin));
    const std::string isOwned = !below_   ? beforeGhosts
                                : !above_ ? afterGhosts
                                          : editor_.compare(afterGhosts, Op::And, beforeGhosts);
    code.push_back(editor_.loopBetween(cell_, std::to_string(origin), isFortran_ ? entries() : entries() + " - 1",
                                       {statement(at(ids_) + " = " + end_ + " - " + count_ + " + " + cell_),
                                        statement(at(owned_) + " = " + isOwned)}));
  }

  void releaseArrays(edit::Code& code) const {
    if (isFortran_) return code.push_back(statement(editor_.keyword("deallocate") + "(" + ids_ + ", " + owned_ + ")"));
    code.push_back(statement("free(" + ids_ + ")"));
    code.push_back(statement("free(" + owned_ + ")"));
  }

  const Halo& halo_;
  const ir::Stmt& lifetime_;
  edit::Editor editor_;
  Edges edges_;
  bool isFortran_;
  int64_t below_;
  int64_t above_;
  std::string comm_;
  std::string plan_, count_, end_, cell_, ids_, owned_;
};

}  // namespace

bool addsExchangeLibrary(const Fix& fix) { return fix.title.ends_with(linkingAdvice); }

void offerHaloPlan(const Context& context, const Halo& halo, std::vector<Fix>& fixes) {
  const ir::Function& function = *halo.stencil.function;
  const ir::Type element = ir::innermostElement(halo.element().type);
  const bool isNumber = element->kind == TypeKind::Signed || element->kind == TypeKind::Real;
  if (!isNumber || (element->size != 4 && element->size != 8)) return;
  const std::optional<std::vector<Edit>> imports =
      isFortran(function.language) ? edit::useModule(context.program, function, "mpils_exchange")
                                   : edit::includeHeaders(context.program, function, {"mpils/exchange.h", "stdlib.h"});
  const size_t count = fixes.size();
  const bool isLinked = std::ranges::any_of(context.facts.mpiCalls(), [](const ir::Site& call) {
    return mpi::planStepOf(*ir::routineOf(*call.expr)) != PlanStep::None;
  });
  const std::string title = "Exchange the ghost cells with a plan" + std::string(isLinked ? "" : linkingAdvice);
  if (imports) offer(fixes, PlanWriter(context, halo).write(), title, false);
  if (fixes.size() > count) fixes.back().edits.insert(fixes.back().edits.begin(), imports->begin(), imports->end());
}

}  // namespace mpils::rules
