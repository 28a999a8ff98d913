// Two calls that must agree on an argument and don't. Either may be the wrong one, so both changes are offered.
#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using edit::Editor;
using mpi::Role;

/// The role of the argument in the blamed call and in the other; Count and Datatype stand in where it has one of each.
struct Roles {
  Role first, second, fallback = Role::Other;
};

const ir::Expr* argumentFor(const ir::Site& call, Role role, Role fallback) {
  const ir::Expr* argument = ir::argumentOf(*call.expr, role);
  return argument || fallback == Role::Other ? argument : ir::argumentOf(*call.expr, fallback);
}

/// A datatype must still describe the buffer, and a count must not outgrow it.
bool suitsBuffer(const ir::Site& call, const ir::Expr& replaced, const ir::Expr& value) {
  return std::ranges::all_of(ir::buffersOf(*call.expr), [&](const ir::BufferArgument& buffer) {
    const ir::Expr* place = ir::placeAt(*buffer.address);
    if (buffer.type == &replaced)
      return edit::predefinedDatatypeFor(ir::withoutCasts(*buffer.address).type, call.function->language) ==
             ir::constantOf(value);
    if (buffer.count != &replaced || !place || place->kind == ir::ExprKind::Index || place->type->size == 0)
      return true;
    return literalOf(value).value_or(1) * ir::innermostElement(place->type)->size <= place->type->size;
  });
}

std::string titleFor(const Context& context, const Detection& detection, const ir::Site& call,
                     const std::string& text) {
  return "Use `" + text + "` in the " + routineName(*call.expr) + " on " +
         lineOf(context, context.program.locate(call), detection.site);
}

void offerCopy(const Context& context, const Detection& detection, const ir::Site& to, const ir::Expr& replaced,
               const ir::Site& from, const ir::Expr& value, std::vector<Fix>& fixes) {
  const ir::Stmt* stmt = context.facts.cfg(*to.function).stmtOf(*to.expr);
  // A value that differs between ranks means something else on the other side.
  if (!stmt || ir::isSameExpr(replaced, value) || context.facts.spreadOf(*from.function, value).differs() ||
      !suitsBuffer(to, replaced, value) || isConstant(&value, mpi::Meaning::AnyTag) ||
      isFortran(to.function->language) != isFortran(from.function->language) ||
      !isVisible(context.facts, {from.function, &value}, *to.function, *stmt))
    return;
  Editor origin(context.program, *from.function), editor(context.program, *to.function);
  const std::string text = origin.text(value);
  editor.replaceExpr(replaced, text);
  if (origin.hasFailed()) return;
  offer(fixes, editor, titleFor(context, detection, to, text), false);
}

std::vector<Fix> agreeOn(const Context& context, const Detection& detection, Roles roles) {
  std::vector<Fix> fixes;
  const ir::Site first = partyAt(detection, 0), second = partyAt(detection, 1);
  if (!isMpiCall(first) || !isMpiCall(second)) return fixes;
  const ir::Expr *one = argumentFor(first, roles.first, roles.fallback),
                 *other = argumentFor(second, roles.second, roles.fallback);
  if (!one || !other) return fixes;
  offerCopy(context, detection, first, *one, second, *other, fixes);
  offerCopy(context, detection, second, *other, first, *one, fixes);
  return fixes;
}

/// A count that only the root has set must travel first: right after the branch that sets it.
void offerToShareCount(const Context& context, const ir::Site& call, std::vector<Fix>& fixes) {
  const ir::Expr *count = ir::argumentOf(*call.expr, Role::Count), *root = ir::argumentOf(*call.expr, Role::Root);
  const auto cursor = edit::Cursor::of(call);
  if (!count || !root || !cursor || !ir::isPlace(ir::withoutCasts(*count)) || !ir::argumentOf(*call.expr, Role::Comm))
    return;
  const ir::Expr& variable = ir::withoutCasts(*count);
  const flow::Access memory{context.facts.regionOf(*call.function, variable)};
  for (size_t index = cursor->index(); index-- > 0;) {
    const ir::Stmt& stmt = cursor->siblings()[index];
    if (!context.facts.mayWrite(context.facts.effectsOf(*call.function, stmt), memory)) continue;
    if (stmt.kind != ir::StmtKind::If || !context.facts.spreadOf(*call.function, stmt.exprs.front()).differs()) return;
    Editor editor(context.program, *call.function);
    editor.insertAfter(stmt, {editor.call(routineFor(mpi::Operation::Bcast),
                                          {{Role::Buffer, editor.addressOf(variable)},
                                           {Role::Count, "1"},
                                           {Role::Datatype, editor.datatypeFor(variable.type)},
                                           {Role::Root, editor.text(*root)},
                                           {Role::Comm, editor.text(*ir::argumentOf(*call.expr, Role::Comm))}})});
    return offer(fixes, editor, "Broadcast `" + nameOf(context.program, *call.function, variable) + "` first", false);
  }
}

template <Role first, Role second, Role fallback = Role::Other>
std::vector<Fix> agree(const Context& context, const Detection& detection) {
  return agreeOn(context, detection, {first, second, fallback});
}

}  // namespace

std::vector<Fix> agreeOnTag(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes = agreeOn(context, detection, {Role::RecvTag, Role::SendTag});
  const ir::Site receive = partyAt(detection, 0), send = partyAt(detection, 1);
  if (!isMpiCall(receive) || !isMpiCall(send) || !receivesMessage(*receive.expr) || !sendsMessage(*send.expr))
    return fixes;
  const auto offerTag = [&](const ir::Site& call, Role role, const ir::Expr* peer) {
    if (peer && ir::constantOf(*peer)) return;
    Editor editor(context.program, *call.function);
    const std::string text = peer ? editor.text(*peer) : editor.constant("MPI_ANY_TAG");
    editor.replaceArgument(*call.expr, role, text);
    offer(fixes, editor, titleFor(context, detection, call, text), false);
  };
  const auto isRank = [&](const ir::Site& call, Role role) {
    return context.facts.spreadOf(*call.function, ir::withoutCasts(*ir::argumentOf(*call.expr, role))).meaning ==
           flow::Meaning::Rank;
  };
  const bool hasCopy = !fixes.empty();
  if (isRank(send, Role::SendTag)) offerTag(receive, Role::RecvTag, ir::argumentOf(*receive.expr, Role::Source));
  if (isRank(receive, Role::RecvTag)) offerTag(send, Role::SendTag, ir::argumentOf(*send.expr, Role::Destination));
  if (!hasCopy) offerTag(receive, Role::RecvTag, nullptr);
  return fixes;
}

std::vector<Fix> agreeOnCommunicator(const Context& context, const Detection& detection) {
  return agree<Role::Comm, Role::Comm>(context, detection);
}

std::vector<Fix> agreeOnDatatype(const Context& context, const Detection& detection) {
  return agree<Role::RecvType, Role::SendType, Role::Datatype>(context, detection);
}

std::vector<Fix> agreeOnCount(const Context& context, const Detection& detection) {
  return agree<Role::RecvCount, Role::SendCount, Role::Count>(context, detection);
}

std::vector<Fix> agreeOnRoot(const Context& context, const Detection& detection) {
  return agree<Role::Root, Role::Root>(context, detection);
}

std::vector<Fix> agreeOnOperator(const Context& context, const Detection& detection) {
  return agree<Role::Op, Role::Op>(context, detection);
}

std::vector<Fix> agreeOnCollectiveCount(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes = agreeOn(context, detection, {Role::RecvCount, Role::SendCount, Role::Count});
  std::ranges::move(agreeOn(context, detection, {Role::RecvType, Role::SendType, Role::Datatype}),
                    std::back_inserter(fixes));
  if (isMpiCall(detection.site)) offerToShareCount(context, detection.site, fixes);
  return fixes;
}

std::vector<Fix> receiveFromActualSender(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site receive = partyAt(detection, 0), send = partyAt(detection, 1);
  if (!isMpiCall(receive) || !isMpiCall(send) || !receivesMessage(*receive.expr) || !sendsMessage(*send.expr))
    return fixes;
  const auto offerInverse = [&](const ir::Site& call, Role role, const ir::Site& other, Role otherRole) {
    RankTable table(context.facts, {detection.fault->rankCount, 4, 5});
    const auto peers = table.peersOf(other, *ir::argumentOf(*other.expr, otherRole));
    Editor editor(context.program, *call.function);
    const auto text =
        peers ? table.expressionFor(editor, edit::Cursor::of(call)->stmt(), inverseOf(*peers)) : std::nullopt;
    if (!text) return;
    editor.replaceArgument(*call.expr, role, *text);
    offer(fixes, editor, (role == Role::Source ? "Receive from `" : "Send to `") + *text + "`", false);
  };
  offerInverse(receive, Role::Source, send, Role::Destination);
  offerInverse(send, Role::Destination, receive, Role::Source);
  return fixes;
}

std::vector<Fix> receiveFromSameSender(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const auto cursor = isMpiCall(detection.site) ? edit::Cursor::of(detection.site) : std::nullopt;
  if (!cursor) return fixes;
  const ir::Expr* earlier = nullptr;
  for (const ir::Stmt& stmt : cursor->siblings()) {
    const ir::Expr* call = edit::soleMpiCall(stmt);
    if (!call || !isConstant(ir::argumentOf(*call, Role::Source), mpi::Meaning::AnySource)) continue;
    const ir::Expr* status = earlier ? ir::argumentOf(*earlier, Role::Status) : nullptr;
    if (keepsStatus(status) && ir::placeAt(*status) &&
        (call == detection.site.expr || earlier == detection.site.expr)) {
      Editor editor(context.program, *detection.site.function);
      const std::string name = editor.operand(*ir::placeAt(*status)), field = editor.constant("MPI_SOURCE");
      const std::string source = !editor.isFortran()                                   ? name + "." + field
                                 : editor.function().binding == ir::Binding::UseMpiF08 ? name + "%" + field
                                                                                       : name + "(" + field + ")";
      editor.replaceArgument(*call, Role::Source, source);
      offer(fixes, editor, "Receive from `" + source + "`", false);
    }
    earlier = call;
  }
  return fixes;
}

}  // namespace mpils::rules
