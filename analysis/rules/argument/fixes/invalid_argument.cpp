// Ranks that fall off the end, buffers given twice, and rank counts that the program isn't written for.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using edit::Editor;
using ir::Op;
using mpi::Operation;
using mpi::Role;

std::string choice(const Editor& editor, const std::string& condition, const std::string& then,
                   const std::string& otherwise) {
  if (!editor.isFortran()) return condition + " ? " + then + " : " + otherwise;
  return editor.keyword("merge") + "(" + then + ", " + otherwise + ", " + condition + ")";
}

/// The expression that gives the peer its value: the argument, or the right side of the only assignment to it.
ir::Site definitionOf(const Context& context, const ir::Site& peer) {
  const ir::Expr& place = ir::withoutCasts(*peer.expr);
  if (!ir::isPlace(place)) return {peer.function, &place};
  const flow::Trace writes = context.facts.writesBefore(*peer.function, context.facts.cfg(*peer.function).nodeOf(place),
                                                        context.facts.regionOf(*peer.function, place));
  if (writes.sites.size() != 1) return {};
  const ir::Site write = writes.sites.front();
  const ir::Stmt* stmt = context.facts.cfg(*write.function).stmtOf(*write.expr);
  if (!stmt || stmt->exprs.empty()) return {};
  const bool assigns = stmt->exprs[0].kind == ir::ExprKind::Assign && stmt->exprs[0].op == Op::None;
  const std::vector<ir::Expr>& sides = assigns ? stmt->exprs[0].operands : stmt->exprs;
  return sides.size() == 2 && &sides[0] == write.expr ? ir::Site{write.function, &ir::withoutCasts(sides[1])}
                                                      : ir::Site();
}

struct StrayPeer {
  ir::Site definition;
  bool isBelow = false;
};

/// The peers of the function's calls that are -1 or the size on some rank. Mending one end alone would leave it
/// hanging.
std::vector<StrayPeer> findStrayPeers(const Context& context, const ir::Function& function, RankTable& table) {
  std::vector<StrayPeer> strays;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    for (const Role role : {Role::Destination, Role::Source}) {
      const ir::Expr* peer = call.function == &function ? ir::argumentOf(*call.expr, role) : nullptr;
      const ir::Site definition = peer ? definitionOf(context, {&function, peer}) : ir::Site();
      if (definition.function != &function || definition.expr->kind != ir::ExprKind::Binary ||
          std::ranges::find(strays, definition, &StrayPeer::definition) != strays.end())
        continue;
      for (const Process process : table.runners(function, edit::Cursor::of(call)->stmt())) {
        const auto value = onlyValue(table.valuesOn(process).of(function, *peer));
        if (value != -1 && value != process.size) continue;
        strays.push_back({definition, value == -1});
        break;
      }
    }
  }
  return strays;
}

}  // namespace

std::vector<Fix> keepRankInRange(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!isMpiCall(detection.site)) return fixes;
  const ir::Function& function = *detection.site.function;
  RankTable table(context.facts, {4, 5});
  const std::vector<StrayPeer> strays = findStrayPeers(context, function, table);
  Editor ends(context.program, function), ring(context.program, function);
  for (const auto& [definition, isBelow] : strays) {
    const ir::Expr& value = *definition.expr;
    if (value.op == Op::Remainder && isBelow) {
      // The remainder of a negative number is negative.
      ring.replaceExpr(value, ring.remainder(ring.text(value.operands[0]) + " + " + ring.operand(value.operands[1]),
                                             ring.operand(value.operands[1])));
      ends.fail();
      continue;
    }
    const auto size = table.sizeAt(ring, edit::Cursor::of(definition)->stmt(), table.all());
    if (!size || (value.op != Op::Add && value.op != Op::Subtract)) return fixes;
    const std::string text = ring.text(value);
    ring.replaceExpr(value, ring.remainder(isBelow ? text + " + " + *size : text, *size));
    ends.replaceExpr(
        value, choice(ends, isBelow ? ends.compare(text, Op::GreaterEqual, "0") : ends.compare(text, Op::Less, *size),
                      text, ends.constant("MPI_PROC_NULL")));
  }
  offer(fixes, ends, "Use MPI_PROC_NULL at the ends", false);
  offer(fixes, ring, "Wrap round to the other end", false);
  return fixes;
}

std::vector<Fix> workInPlace(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!isMpiCall(detection.site)) return fixes;
  const ir::Expr& call = *detection.site.expr;
  const mpi::Routine& routine = *ir::routineOf(call);
  const std::vector<ir::BufferArgument> buffers = ir::buffersOf(call);
  if (buffers.size() != 2) return fixes;
  const bool isSame = ir::isSameExpr(*buffers[0].address, *buffers[1].address);
  Editor editor(context.program, *detection.site.function);
  edit::Arguments arguments = editor.argumentsOf(call);
  if (routine.operation == Operation::Sendrecv) {
    if (!isSame || arguments[Role::SendCount] != arguments[Role::RecvCount] ||
        arguments[Role::SendType] != arguments[Role::RecvType])
      return fixes;
    arguments.insert({{Role::Buffer, arguments[Role::SendBuffer]},
                      {Role::Count, arguments[Role::SendCount]},
                      {Role::Datatype, arguments[Role::SendType]}});
    editor.replaceCall(call, routineFor(Operation::SendrecvReplace, routine.form), arguments);
    offer(fixes, editor, "Use MPI_Sendrecv_replace", true);
    return fixes;
  }
  if (routine.category != mpi::Category::Collective || (routine.has(Role::Op) && !isSame)) return fixes;
  const bool scatters = routine.operation == Operation::Scatter || routine.operation == Operation::Scatterv;
  const Role own = scatters ? Role::RecvBuffer : Role::SendBuffer;
  const std::string inPlace = editor.constant("MPI_IN_PLACE");
  if (!routine.has(Role::Root)) {
    editor.replaceArgument(call, own, inPlace);
  } else {
    // Only the root may say so.
    const ir::Stmt& stmt = edit::Cursor::of(detection.site)->stmt();
    RankTable table(context.facts, {4, 5});
    const Processes runners = table.runners(*detection.site.function, stmt);
    const auto rank = table.rankAt(editor, stmt, runners);
    const bool isRootAlone = runners.size() == 2;
    if (isRootAlone) {
      editor.replaceArgument(call, own, inPlace);
    } else if (rank && isConstant(ir::argumentOf(call, Role::Comm), mpi::Meaning::CommWorld)) {
      const edit::Snippet atRoot = edit::copyOf(stmt, {{ir::argumentOf(call, own)->span, inPlace}});
      editor.replace(stmt, {edit::guarded(editor.compare(*rank, Op::Equal, arguments[Role::Root]), {atRoot},
                                          {edit::copyOf(stmt)})});
    }
  }
  offer(fixes, editor, "Use MPI_IN_PLACE", routine.has(Role::Op));
  return fixes;
}

std::vector<Fix> guardRankCount(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const std::vector<int>& finished = context.runs.finishedRankCounts;
  const ir::Function* entry = context.program.entry;
  if (!detection.fault || !entry) return fixes;
  int wanted = 0;
  for (const int count : finished) wanted = count < detection.fault->rankCount ? std::max(wanted, count) : wanted;
  const ir::Stmt* after = nullptr;
  const ir::Expr* size = nullptr;
  for (const ir::Stmt& stmt : entry->body) {
    const ir::Expr* call = edit::soleMpiCall(stmt);
    const Operation operation = call ? ir::routineOf(*call)->operation : Operation::Other;
    if (operation == Operation::Init) after = &stmt;
    if (operation == Operation::CommSize && !size &&
        isConstant(ir::argumentOf(*call, Role::Comm), mpi::Meaning::CommWorld)) {
      size = ir::placeAt(*ir::argumentOf(*call, Role::Size));
      after = &stmt;
    }
  }
  if (!after || wanted < 2) return fixes;
  Editor editor(context.program, *entry);
  const ir::Type integer = ir::scalarType(ir::TypeKind::Signed, 4);
  const std::string name = size ? editor.text(*size) : editor.declare({"nranks", integer}, *after),
                    world = editor.constant("MPI_COMM_WORLD");
  edit::Code code;
  if (!size) code.push_back(editor.callWith(routineFor(Operation::CommSize), {world, editor.addressOf(name, integer)}));
  code.push_back(edit::guarded(editor.compare(name, Op::NotEqual, std::to_string(wanted)),
                               {editor.callWith(routineFor(Operation::Abort), {world, "1"})}));
  editor.insertAfter(*after, code);
  offer(fixes, editor, "Abort unless there are " + std::to_string(wanted) + " ranks", false);
  return fixes;
}

}  // namespace mpils::rules
