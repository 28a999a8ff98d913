// Counts, tags, roots and send modes that are wrong in one call, whatever the other ranks do.
#include <algorithm>
#include <utility>

#include "analysis/ir/buffers.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"

namespace mpils::rules {
namespace {

using edit::Editor;
using mpi::Operation;
using mpi::Role;

}  // namespace

std::vector<Fix> fitCountToBuffer(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!isMpiCall(detection.site)) return fixes;
  const ir::Function& function = *detection.site.function;
  const std::vector<ir::BufferArgument> buffers = ir::buffersOf(*detection.site.expr);
  Values values(context.facts);
  Editor filled(context.program, function), unscaled(context.program, function);
  const ir::Expr* previous = nullptr;
  for (const ir::BufferArgument& buffer : buffers) {
    const mpi::Constant* datatype = buffer.type ? values.constantOf(function, *buffer.type) : nullptr;
    if (!buffer.count || !datatype || datatype->bytes == 0 || std::exchange(previous, buffer.count) == buffer.count)
      continue;
    const ir::Expr &count = ir::withoutCasts(*buffer.count), *base = baseOf(*buffer.address);
    for (size_t side = 0; count.op == ir::Op::Multiply && side < 2; ++side) {
      const ir::Expr& factor = ir::withoutCasts(count.operands[side]);
      const bool isBytes =
          datatype->bytes > 1 && literalOf(factor) == datatype->bytes && factor.type->kind == ir::TypeKind::Unsigned;
      if (isBytes || context.facts.spreadOf(function, factor).meaning == flow::Meaning::Size)
        unscaled.replaceExpr(*buffer.count, unscaled.text(count.operands[1 - side]));
    }
    if (!base || base->type->kind == ir::TypeKind::Pointer || base->type->kind == ir::TypeKind::Vector ||
        !isStartOfVariable(function, *buffer.address))
      continue;
    const int64_t room = base->type->size / datatype->bytes;
    if (room > 0 && onlyValue(values.of(function, count)) > room)
      filled.replaceExpr(*buffer.count, std::to_string(room));
  }
  offer(fixes, unscaled, "Count the elements of one rank", false);
  offer(fixes, filled, "Lower the count to what the buffer holds", false);
  return fixes;
}

std::vector<Fix> useValidTag(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site& call = detection.site;
  if (!isMpiCall(call)) return fixes;
  Values values(context.facts);
  const auto isValid = [&](const ir::Site& site, Role role) {
    return onlyValue(values.of(*site.function, *ir::argumentOf(*site.expr, role))).value_or(0) >= 0;
  };
  const bool isSend = sendsMessage(*call.expr) && (!receivesMessage(*call.expr) || !isValid(call, Role::SendTag));
  const Role own = isSend ? Role::SendTag : Role::RecvTag, opposite = isSend ? Role::RecvTag : Role::SendTag;
  constexpr size_t mostFixes = 3;
  for (const ir::Site& other : context.facts.mpiCalls()) {
    const ir::Expr* tag = ir::argumentOf(*other.expr, opposite);
    if (!tag || !ir::argumentOf(*call.expr, own) || fixes.size() == mostFixes) continue;
    Editor origin(context.program, *other.function), editor(context.program, *call.function);
    const bool canCopy =
        isValid(other, opposite) && origin.canQuote(*tag) &&
        isFortran(other.function->language) == editor.isFortran() &&
        isVisible(context.facts, {other.function, tag}, *call.function, edit::Cursor::of(call)->stmt());
    const std::string text = canCopy ? origin.text(*tag) : "0";
    editor.replaceArgument(*call.expr, own, text);
    if (!isValid(other, opposite) && !isConstant(tag, mpi::Meaning::AnyTag) && other.function == call.function)
      editor.replaceExpr(*tag, text);
    offer(fixes, editor, "Use the tag `" + text + "`", false);
  }
  return fixes;
}

std::vector<Fix> useCommonRoot(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site& call = detection.site;
  const ir::Expr* argument =
      isMpiCall(call) && partyAt(detection, 1) == call ? ir::argumentOf(*call.expr, Role::Root) : nullptr;
  if (!argument || !ir::argumentOf(*call.expr, Role::Comm)) return fixes;
  const ir::Expr& root = ir::withoutCasts(*argument);
  Editor editor(context.program, *call.function);
  if (context.facts.spreadOf(*call.function, root).meaning == flow::Meaning::Rank) {
    editor.replaceExpr(*argument, "0");
    offer(fixes, editor, "Make rank 0 the root", false);
    return fixes;
  }
  constexpr int size = 4;
  for (int rank = 0; rank < size; ++rank) {
    const ValueSet values = Values(context.facts, Process{rank, size}).of(*call.function, root);
    if (!ir::isPlace(root) || !values ||
        std::ranges::any_of(*values, [&](int64_t value) { return value > 0 && value != rank; }))
      return fixes;
  }
  editor.insertBefore(edit::Cursor::of(call)->stmt(),
                      {editor.call(routineFor(Operation::Allreduce),
                                   {{Role::SendBuffer, editor.constant("MPI_IN_PLACE")},
                                    {Role::RecvBuffer, editor.addressOf(root)},
                                    {Role::Count, "1"},
                                    {Role::Datatype, editor.datatypeFor(root.type)},
                                    {Role::Op, editor.constant("MPI_MAX")},
                                    {Role::Comm, editor.text(*ir::argumentOf(*call.expr, Role::Comm))}})});
  offer(fixes, editor, "Tell all ranks `" + nameOf(context.program, *call.function, root) + "` first", false);
  return fixes;
}

std::vector<Fix> useStandardSend(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!isMpiCall(detection.site) || ir::routineOf(*detection.site.expr)->operation != Operation::Send) return fixes;
  const mpi::Routine &given = *ir::routineOf(*detection.site.expr), &standard = routineFor(Operation::Send, given.form);
  Editor editor(context.program, *detection.site.function);
  editor.replaceCall(*detection.site.expr, standard, editor.argumentsOf(*detection.site.expr));
  offer(fixes, editor, "Use " + std::string(standard.name),
        given.sendMode == mpi::SendMode::Ready && !given.isLargeCount);
  return fixes;
}

}  // namespace mpils::rules
