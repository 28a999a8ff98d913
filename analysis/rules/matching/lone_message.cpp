// Sends and receives that nothing in the whole program could match. The two rules mirror each other, so share a file.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// One end of a message, as far as it is the same in every run.
struct End {
  ir::Site call;
  ValueSet tags;
  const mpi::Constant* comm = nullptr;
  const mpi::Constant* datatype = nullptr;
};

std::vector<End> endsOf(const Context& context, Values& values, bool sending) {
  std::vector<End> ends;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const ir::Expr& expr = *call.expr;
    if (!(sending ? sendsMessage(expr) : receivesMessage(expr))) continue;
    End& end = ends.emplace_back(
        call, values.of(*call.function, *ir::argumentOf(expr, sending ? Role::SendTag : Role::RecvTag)));
    if (end.tags && (end.tags->empty() || *end.tags->begin() < 0)) end.tags.reset();
    if (const ir::Expr* comm = ir::argumentOf(expr, Role::Comm)) end.comm = values.constantOf(*call.function, *comm);
    for (const ir::BufferArgument& buffer : ir::buffersOf(expr)) {
      const bool isEmpty = buffer.count && literalOf(*buffer.count) == 0;
      if (buffer.role != (sending ? Role::RecvBuffer : Role::SendBuffer) && buffer.type && !isEmpty)
        end.datatype = values.constantOf(*call.function, *buffer.type);
    }
  }
  return ends;
}

bool tagsMeet(const End& left, const End& right) {
  return !left.tags || !right.tags ||
         std::ranges::any_of(*left.tags, [&](int64_t tag) { return right.tags->contains(tag); });
}

/// Datatypes of one size and bytes of any kind get the benefit of the doubt: the match is then another rule's to judge.
bool typesMeet(const End& left, const End& right) {
  if (!left.datatype || !right.datatype || left.datatype->bytes <= 1 || right.datatype->bytes <= 1) return true;
  const auto isCompound = [](const mpi::Constant& type) {
    return type.elementClass == mpi::ElementClass::Complex || type.elementClass == mpi::ElementClass::Pair;
  };
  const auto isReal = [](const mpi::Constant& type) { return type.elementClass == mpi::ElementClass::Real; };
  return isCompound(*left.datatype) || isCompound(*right.datatype) ||
         (left.datatype->bytes == right.datatype->bytes && isReal(*left.datatype) == isReal(*right.datatype));
}

bool mayMatch(const End& left, const End& right) {
  return tagsMeet(left, right) && typesMeet(left, right) && (!left.comm || !right.comm || left.comm == right.comm);
}

/// Whether the other end may be in code that is not here, or a run has already judged the messages.
bool mayBeExplained(const Context& context, bool sending) {
  if (!context.program.entry || !context.runs.faults.empty() || callsMissingCode(context.facts)) return true;
  const auto isOtherEnd = [&](const mpi::Routine& lost) {
    return lost.has(sending ? Role::Source : Role::Destination);
  };
  const auto leavesWorld = [](const ir::Site& call) {
    return ir::routineOf(*call.expr)->operation == mpi::Operation::Spawn;
  };
  return ir::hasLostCall(context.program, isOtherEnd) || std::ranges::any_of(context.facts.mpiCalls(), leavesWorld);
}

/// Complete runs that made the call, or passed it by, know better.
bool isSettledByRuns(const Context& context, const End& end, bool sending) {
  if (!context.runs.finishedRankCounts.empty() && context.runs.notes.empty()) return true;
  if (context.runs.judged.contains(end.call.expr)) return true;
  return std::ranges::any_of(context.runs.transfers, [&](const ranks::Transfer& transfer) {
    return (sending ? transfer.send : transfer.receive) == end.call;
  });
}

std::string describe(const End& end, const std::vector<End>& others) {
  if (others.empty()) return "";
  std::string text;
  if (end.tags) {
    for (const int64_t tag : *end.tags) text += (text.empty() ? " with tag " : " or ") + std::to_string(tag);
  }
  const auto hasTag = [&](const End& other) { return tagsMeet(end, other); };
  if (std::ranges::none_of(others, hasTag)) return text;
  if (end.datatype) text = " of " + std::string(end.datatype->name) + text;
  return end.comm ? text + " on " + std::string(end.comm->name) : text;
}

void findLoneEnds(const Context& context, bool sending, std::vector<Detection>& found) {
  if (mayBeExplained(context, sending)) return;
  Values values(context.facts);
  const std::vector<End> others = endsOf(context, values, !sending);
  for (const End& end : endsOf(context, values, sending)) {
    if (std::ranges::any_of(others, [&](const End& other) { return mayMatch(end, other); })) continue;
    const ir::Function& function = *end.call.function;
    const mpi::Constant* peer =
        values.constantOf(function, *ir::argumentOf(*end.call.expr, sending ? Role::Destination : Role::Source));
    const ir::Stmt* stmt = context.facts.cfg(function).stmtOf(*end.call.expr);
    if ((peer && peer->meaning == mpi::Meaning::ProcNull) || isSettledByRuns(context, end, sending) || !stmt ||
        !values.mayRun(function, *stmt))
      continue;
    const bool mayBeCancelled = std::ranges::any_of(context.facts.mpiCalls(), [](const ir::Site& call) {
      return ir::routineOf(*call.expr)->operation == mpi::Operation::Cancel;
    });
    if (mayBeCancelled && ir::argumentOf(*end.call.expr, Role::Request)) continue;
    report(found, end.call, Severity::Warning,
           std::string("Nothing in the program ") + (sending ? "receives" : "sends") + " a message" +
               describe(end, others) + ", so this " + routineName(*end.call.expr) + " can never be matched");
  }
}

const Registration sendRule{Rule{
    .id = RuleId::UnreceivedSend,
    .family = Family::Matching,
    .what = "No receive in the whole program could match a send by tag, communicator and datatype.",
    .why = "The send blocks for ever, or its data is lost.",
    .example = "MPI_Send(u, n, MPI_DOUBLE, right, 7, comm);  /* and no receive with tag 7 */",
    .remedy = "Add the receive, or correct the tag. The fix that inserts a receive is not safe.",
    .check = [](const Context& context, std::vector<Detection>& found) { findLoneEnds(context, true, found); },
    .fixes = {insertReceive},
}};
const Registration receiveRule{Rule{
    .id = RuleId::UnsentReceive,
    .family = Family::Matching,
    .what = "No send in the whole program could match a receive by tag, communicator and datatype.",
    .why = "The receive, or the wait for it, blocks for ever.",
    .example = "MPI_Recv(u, n, MPI_DOUBLE, left, 7, comm, &status);  /* and no send with tag 7 */",
    .remedy = "Add the send, or correct the tag. The fix that inserts a send is not safe.",
    .check = [](const Context& context, std::vector<Detection>& found) { findLoneEnds(context, false, found); },
    .fixes = {insertSend},
}};

}  // namespace
}  // namespace mpils::rules
