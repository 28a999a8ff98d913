#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// The subscript by which the buffer steps through neighbouring elements with the loop, or null.
const ir::Expr* steppingSubscript(const ir::Expr& address, const ir::Expr& variable) {
  const ir::Expr& inner = ir::placeAt(address) ? *ir::placeAt(address) : ir::withoutCasts(address);
  const bool isOffset = inner.kind == ir::ExprKind::Binary && inner.op == ir::Op::Add;
  const bool isElement =
      inner.kind == ir::ExprKind::Index && ir::placeAt(address) && inner.type->kind != ir::TypeKind::Array;
  if ((!isOffset && !isElement) || !ir::isSameExpr(inner.operands[1], variable)) return nullptr;
  const auto uses =
      std::ranges::count_if(inner.operands, [&](const ir::Expr& operand) { return mentions(operand, variable); });
  return uses == 1 ? &inner.operands[1] : nullptr;
}

/// An element of an array that may have a stride doesn't stand for the elements after it.
bool liesInContiguousArray(const Context& context, const ir::Function& function, const ir::Expr& address) {
  if (!isFortran(function.language)) return true;
  const ir::Expr whole{.kind = ir::ExprKind::AddressOf, .operands = {ir::placeAt(address)->operands.front()}};
  return isPassedInPlace(context.facts, function, whole);
}

/// A loop with one call for each element, and the statements before that call or those after it.
class ElementLoop {
 public:
  ElementLoop(const Context& context, const ir::Site& call, const ir::CountedLoop& loop)
      : context_(context),
        facts_(context.facts),
        function_(*call.function),
        call_(*call.expr),
        stmt_(*facts_.cfg(function_).stmtOf(call_)),
        loop_(loop),
        buffers_(ir::buffersOf(call_)),
        others_(activeStatements(loop.loop->body)),
        isFirst_(others_.front() == &stmt_),
        isLast_(others_.back() == &stmt_),
        editor_(context.program, function_) {
    std::erase(others_, &stmt_);
  }

  std::vector<Fix> fixes() {
    std::vector<Fix> fixes;
    if (!(isFirst_ || isLast_) || !isElementwise() ||
        !std::ranges::all_of(others_, [&](auto* other) { return canPass(*other); }))
      return fixes;
    const ir::Expr* scalar = reducedScalar();
    std::vector<edit::Snippet::Substitution> changes{{ir::argumentOf(call_, Role::Count)->span, lengthText()}};
    for (const ir::BufferArgument& buffer : buffers_) {
      const ir::Expr* subscript = steppingSubscript(*buffer.address, *loop_.variable);
      if (scalar && buffer.role == Role::SendBuffer) {
        changes.push_back({buffer.address->span, editor_.constant("MPI_IN_PLACE")});
      } else if (subscript && editor_.canQuote(*subscript) &&
                 liesInContiguousArray(context_, function_, *buffer.address)) {
        changes.push_back({subscript->span, editor_.text(*loop_.first)});
      } else {
        return fixes;
      }
    }
    if (call_.fromMacro) editor_.fail();
    write(edit::copyOf(stmt_, changes), scalar);
    // A loop that runs backwards does nothing, while a negative count is an error.
    const ValueSet iterations = Values(facts_).iterationsOf(function_, loop_);
    offer(fixes, editor_, "Make it one " + routineName(call_),
          isExactReduction(call_) && iterations && !iterations->empty());
    return fixes;
  }

 private:
  bool isElementwise() const {
    const mpi::Routine& routine = *ir::routineOf(call_);
    if (routine.category != mpi::Category::Collective || routine.form != mpi::Form::Blocking || buffers_.empty() ||
        literalOf(*ir::argumentOf(call_, Role::Count)) != 1 || !isMadeByAllHere(context_, {&function_, &call_}) ||
        (others_.empty() &&
         isReadAfter(facts_, function_, *loop_.written, facts_.regionOf(function_, *loop_.variable))))
      return false;
    Values values(facts_);
    const mpi::Constant* datatype = values.constantOf(function_, *ir::argumentOf(call_, Role::Datatype));
    const ir::Expr* op = ir::argumentOf(call_, Role::Op);
    const auto isOneElement = [&](const ir::BufferArgument& buffer) {
      return baseOf(*buffer.address) &&
             edit::bufferElement(ir::withoutCasts(*buffer.address).type)->size == datatype->bytes;
    };
    const auto steps = std::ranges::count_if(
        call_.operands, [&](const ir::Expr& operand) { return mentions(operand, *loop_.variable); });
    return datatype && (!op || values.constantOf(function_, *op)) && std::ranges::all_of(buffers_, isOneElement) &&
           steps == std::ssize(buffers_) - (reducedScalar() ? 1 : 0) &&
           (buffers_.size() < 2 || !ir::isSameExpr(*baseOf(*buffers_[0].address), *baseOf(*buffers_[1].address)));
  }

  /// The variable that each pass computes and then reduces into an element, or null. The element can carry it instead.
  const ir::Expr* reducedScalar() const {
    if (others_.empty() || !isLast_ || buffers_.size() != 2 ||
        ir::routineOf(call_)->operation != mpi::Operation::Allreduce)
      return nullptr;
    const ir::Expr *from = ir::placeAt(*buffers_[0].address), *to = ir::placeAt(*buffers_[1].address);
    return from && to && from->kind == ir::ExprKind::Local && from->type == to->type ? from : nullptr;
  }

  /// Whether the statement uses the buffer for nothing but the element of its own pass.
  bool keepsToOwnElement(const flow::Effects& effects, const ir::BufferArgument& buffer) const {
    const flow::Region* region = facts_.targetOf(function_, *buffer.address);
    const auto isHarmless = [&](const flow::Access& access) {
      return !facts_.mayOverlap(access, flow::Access{region}) ||
             (access.expr && ir::placeAt(*buffer.address) &&
              ir::isSameExpr(*access.expr, *ir::placeAt(*buffer.address)));
    };
    return std::ranges::all_of(effects.reads, isHarmless) && std::ranges::all_of(effects.writes, isHarmless);
  }

  /// Whether the calls of all passes may move across the statement.
  bool canPass(const ir::Stmt& other) const {
    const flow::Effects& effects = facts_.effectsOf(function_, other);
    if (effects.does.callsMpi || effects.does.unknown || effects.does.ends || effects.does.allocates ||
        effects.does.usesFiles() || effects.mayLeave ||
        facts_.conflict({.writes = effects.writes}, facts_.effectsOf(function_, *loop_.first)) ||
        facts_.conflict({.writes = effects.writes}, facts_.effectsOf(function_, *loop_.limit)))
      return false;
    const auto isScalar = [&](const ir::Expr& operand) { return reducedScalar() && &operand == buffers_[0].address; };
    const auto isChanged = [&](const ir::Expr& operand) {
      return !isScalar(operand) && facts_.conflict({.writes = effects.writes}, facts_.effectsOf(function_, operand));
    };
    const ir::Expr* error = edit::errorArgumentOf(call_);
    return std::ranges::none_of(call_.operands, isChanged) && stmt_.exprs.front().kind != ir::ExprKind::Assign &&
           !(error && baseOf(*error) && mentions(other, *baseOf(*error))) &&
           std::ranges::all_of(buffers_, [&](const ir::BufferArgument& buffer) {
             return isScalar(*buffer.address) || keepsToOwnElement(effects, buffer);
           });
  }

  std::string lengthText() {
    const auto first = literalOf(*loop_.first);
    return first ? editor_.shifted(*loop_.limit, loop_.includesLimit() - *first)
                 : editor_.shifted(*loop_.limit, loop_.includesLimit()) + " - " + editor_.operand(*loop_.first);
  }

  void write(const edit::Snippet& merged, const ir::Expr* scalar) {
    if (others_.empty()) return editor_.replace(*loop_.written, {merged});
    if (scalar)
      editor_.replace(
          stmt_, {edit::statement(editor_.text(*ir::placeAt(*buffers_[1].address)) + " = " + editor_.text(*scalar))});
    else
      editor_.remove(stmt_);
    isLast_ ? editor_.insertAfter(*loop_.written, {merged}) : editor_.insertBefore(*loop_.written, {merged});
  }

  const Context& context_;
  const flow::Facts& facts_;
  const ir::Function& function_;
  const ir::Expr& call_;
  const ir::Stmt& stmt_;
  const ir::CountedLoop& loop_;
  std::vector<ir::BufferArgument> buffers_;
  std::vector<const ir::Stmt*> others_;
  bool isFirst_, isLast_;
  edit::Editor editor_;
};

std::vector<Fix> fixesAt(const Context& context, const ir::Site& call) {
  const flow::Cfg& cfg = context.facts.cfg(*call.function);
  const ir::Stmt* stmt = cfg.stmtOf(*call.expr);
  const std::vector<ir::CountedLoop> loops = stmt ? countedLoopsAround(cfg, *stmt) : std::vector<ir::CountedLoop>();
  if (loops.empty() || cfg.parentOf(*stmt) != loops[0].loop || edit::soleMpiCall(*stmt) != call.expr ||
      !ir::argumentOf(*call.expr, Role::Count) || !ir::argumentOf(*call.expr, Role::Datatype))
    return {};
  return ElementLoop(context, call, loops[0]).fixes();
}

void check(const Context& context, std::vector<Detection>& found) {
  if (!context.runs.faults.empty()) return;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    if (ir::routineOf(*call.expr)->category != mpi::Category::Collective || fixesAt(context, call).empty()) continue;
    report(found, call, Severity::Hint,
           "This loop makes one " + routineName(*call.expr) + " for each element, where a single call takes them all");
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  return fixesAt(context, detection.site);
}

const Registration registration{Rule{
    .id = RuleId::PerElementCollective,
    .family = Family::Upgrade,
    .what = "A loop reduces or broadcasts neighbouring elements one at a time.",
    .why = "Each call pays the network's latency and makes all ranks meet.",
    .example = "for (i = 0; i < n; i++) MPI_Allreduce(&mine[i], &all[i], 1, MPI_INT, MPI_SUM, comm);",
    .remedy = "Make one call for all elements. The fix is safe for a known count, unless real numbers are reduced.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::optional<Refactoring> mergeElements(const Context& context, const ir::Site& call) {
  const flow::Cfg& cfg = context.facts.cfg(*call.function);
  const ir::Stmt& stmt = *cfg.stmtOf(*call.expr);
  const std::vector<ir::CountedLoop> loops = countedLoopsAround(cfg, stmt);
  const ir::Expr* count = ir::argumentOf(*call.expr, Role::Count);
  const auto moves = [&](const ir::BufferArgument& buffer) { return mentions(*buffer.address, *loops[0].variable); };
  if (ir::routineOf(*call.expr)->category != mpi::Category::Collective || !count || literalOf(*count) != 1 ||
      loops.empty() || std::ranges::none_of(ir::buffersOf(*call.expr), moves))
    return std::nullopt;
  const std::string title = "Make it one " + routineName(*call.expr);
  if (const std::vector<Fix> fixes = fixesAt(context, call); !fixes.empty()) return Refactoring{fixes.front()};
  if (activeStatements(loops[0].loop->body) != std::vector{&stmt})
    return refused(title, "the rest of the loop can't be parted from this call");
  return refused(title, isMadeByAllHere(context, call) ? "the passes differ in more than neighbouring elements"
                                                       : std::string(notMadeByAllHere));
}

}  // namespace mpils::rules
