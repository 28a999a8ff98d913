#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;

bool isSection(const ir::Expr& subscript) { return subscript.kind == ExprKind::Section; }

bool isOneElement(const ir::Expr& subscript) {
  return !isSection(subscript) || (subscript.operands[0].kind != ExprKind::Absent &&
                                   ir::isSameExpr(subscript.operands[0], subscript.operands[1]));
}

/// Whether the subscript surely leaves some of its dimension out.
bool leavesGap(const ir::Expr& subscript, const ir::Bound* bound) {
  if (isOneElement(subscript)) return !bound || bound->extent > 1;
  const auto lower = literalOf(subscript.operands[0]), upper = literalOf(subscript.operands[1]);
  return bound && ((lower && *lower > bound->lower) || (upper && *upper < bound->lower + bound->extent - 1));
}

bool isNoncontiguous(const ir::Expr& place) {
  if (place.type->kind != ir::TypeKind::Array) return false;
  if (place.kind == ExprKind::Binary || place.kind == ExprKind::Unary) return true;
  if (place.kind != ExprKind::Index) return false;
  const std::vector<ir::Bound>& bounds = place.operands.front().type->bounds;
  bool hasGap = false;
  for (size_t dimension = 0; dimension + 1 < place.operands.size(); ++dimension) {
    const ir::Expr& subscript = place.operands[dimension + 1];
    if (!isOneElement(subscript) && (hasGap || literalOf(subscript.operands[2]).value_or(1) != 1)) return true;
    hasGap |= leavesGap(subscript, dimension < bounds.size() ? &bounds[dimension] : nullptr);
  }
  return false;
}

/// The buffers of a call that returns before it is done with them, and for which the compiler makes a copy.
std::vector<ir::BufferArgument> copiedBuffers(const ir::Function& function, const ir::Expr& call) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const bool outlivesCall = routine.has(mpi::Role::Request) || routine.has(mpi::Role::TargetRank);
  // The mpi_f08 binding may take sections as they are.
  if (!outlivesCall || (function.binding != ir::Binding::MpifH && function.binding != ir::Binding::UseMpi)) return {};
  std::vector<ir::BufferArgument> buffers = ir::buffersOf(call);
  std::erase_if(buffers, [](const ir::BufferArgument& buffer) {
    const ir::Expr* place = ir::placeAt(*buffer.address);
    return !place || !isNoncontiguous(*place) || (buffer.count && literalOf(*buffer.count) == 0);
  });
  return buffers;
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const std::vector<ir::BufferArgument> buffers = copiedBuffers(*call.function, *call.expr);
    if (buffers.empty()) continue;
    const ir::Expr& place = *ir::placeAt(*buffers.front().address);
    const std::string what = ir::isPlace(place) ? "This section of `" + nameOf(context.program, *call.function, place) +
                                                      "` is not contiguous, so the compiler passes a copy"
                                                : "This buffer is an expression, so the compiler passes a temporary";
    report(found, call, Severity::Error,
           what + " and frees it while " + routineName(*call.expr) + " is still using it");
  }
}

/// The statement from `from` on that surely completes the request of `call`.
const ir::Stmt* waitFor(const ir::Expr& call, const edit::Body& body, size_t from) {
  const ir::Expr* request = requestArgumentOf(call);
  for (size_t index = from; request && baseOf(*request) && index < body.size(); ++index) {
    const ir::Expr* wait = edit::soleMpiCall(body[index]);
    if (!wait || !requestArgumentOf(*wait)) continue;
    const mpi::Operation operation = ir::routineOf(*wait)->operation;
    if (operation == mpi::Operation::Wait && ir::isSameExpr(*requestArgumentOf(*wait), *request)) return &body[index];
    if (operation == mpi::Operation::WaitAll && mentions(*requestArgumentOf(*wait), *baseOf(*request)))
      return &body[index];
  }
  return nullptr;
}

/// Whether the section means the same elements all the way from `first` to `last`.
bool staysPut(const Context& context, const ir::Function& function, const ir::Expr& section, const ir::Stmt* first,
              const ir::Stmt* last) {
  for (const ir::Stmt* stmt = first; stmt <= last; ++stmt) {
    const flow::Effects& effects = context.facts.effectsOf(function, *stmt);
    if (effects.mayLeave || effects.mayBeEntered) return false;
    for (size_t index = 1; index < section.operands.size(); ++index) {
      if (context.facts.conflict(effects, context.facts.effectsOf(function, section.operands[index]))) return false;
    }
  }
  return true;
}

/// Copies every such section that the same wait completes: mending one alone would leave the exchange wrong.
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Function& function = *detection.site.function;
  const auto cursor = edit::Cursor::of(detection.site);
  const edit::Body& body = cursor->siblings();
  const ir::Stmt* wait = waitFor(*detection.site.expr, body, cursor->index());
  if (!wait || ir::routineOf(*detection.site.expr)->form != mpi::Form::Nonblocking) return fixes;
  edit::Editor editor(context.program, function);
  for (size_t index = 0; &body[index] != wait; ++index) {
    const ir::Expr* call = edit::soleMpiCall(body[index]);
    if (!call || waitFor(*call, body, index) != wait) continue;
    for (const ir::BufferArgument& buffer : copiedBuffers(function, *call)) {
      const ir::Expr& section = *ir::placeAt(*buffer.address);
      if (section.kind != ExprKind::Index || !staysPut(context, function, section, &body[index], wait)) return fixes;
      std::string shape = ":";
      for (auto more = std::ranges::count_if(section.operands, isSection); more > 1; --more) shape += ", :";
      const std::string copy =
          editor.declare({nameOf(context.program, function, section) + (buffer.isWritten ? "_in" : "_out"),
                          ir::innermostElement(section.type), shape, true},
                         body[index]);
      editor.insertBefore(body[index], {edit::statement(copy + " = " + editor.text(section))});
      editor.replaceExpr(*buffer.address, copy);
      if (buffer.isWritten) editor.insertAfter(*wait, {edit::statement(editor.text(section) + " = " + copy)});
    }
  }
  offer(fixes, editor, "Go through contiguous copies that last until the wait", false);
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::NoncontiguousBuffer,
    .family = Family::Argument,
    .what = "A nonblocking, persistent or one-sided call is given a Fortran section with gaps, or an expression.",
    .why = "The compiler passes a temporary copy and frees it when the call returns, before the data has moved.",
    .example = "call MPI_Irecv(v(0, :), ny, MPI_REAL, west, 0, comm, request, ierr)",
    .remedy = "Copy the section to an array that lasts until the wait, as the fix does, or use a vector datatype.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
