// Sends and receives that nothing in the whole program could match. The two rules mirror each other, so share a file.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/matching/message_ends.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Complete runs that made the call, or passed it by, know better.
bool isSettledByRuns(const Context& context, const MessageEnd& end) {
  if (!context.runs.finishedRankCounts.empty() && context.runs.notes.empty()) return true;
  if (end.home != end.call) return false;
  if (context.runs.judged.contains(end.call.expr)) return true;
  return std::ranges::any_of(context.runs.transfers, [&](const ranks::Transfer& transfer) {
    return (end.isSend ? transfer.send : transfer.receive) == end.call;
  });
}

std::string describeTag(const Context& context, const MessageEnd& end) {
  if (!end.tags) return "tag " + ir::quote(context.program, end.tag);
  std::string text;
  for (const int64_t tag : *end.tags) text += (text.empty() ? "tag " : " or ") + std::to_string(tag);
  return text;
}

std::string describe(const Context& context, const LoneEnd& lone) {
  if (!lone.hasOpposites) return "";
  const MessageEnd& end = lone.end;
  std::string text = end.tags || !lone.hasTagMate ? " with " + describeTag(context, end) : "";
  if (!lone.hasTagMate) return text;
  if (end.datatype) text = " of " + std::string(end.datatype->name) + text;
  return end.comm ? text + " on " + std::string(end.comm->name) : text;
}

bool isFault(const Context& context, Values& values, const LoneEnd& lone) {
  const MessageEnd& end = lone.end;
  const auto isInHome = [&](const ranks::Fault& fault) {
    return !lone.isInExchange || std::ranges::any_of(fault.parties, [&](const ranks::Party& party) {
      return party.site.function == end.call.function;
    });
  };
  if (std::ranges::any_of(context.runs.faults, isInHome) || isSettledByRuns(context, end) ||
      (!lone.isInExchange && mayHaveUnseenEnds(context.facts, end.isSend)))
    return false;
  const ir::Expr& peer = *ir::argumentOf(*end.call.expr, end.isSend ? Role::Destination : Role::Source);
  const mpi::Constant* special = values.constantOf(*end.call.function, peer);
  const ir::Stmt* stmt = context.facts.cfg(*end.home.function).stmtOf(*end.home.expr);
  if ((special && special->meaning == mpi::Meaning::ProcNull) || !stmt || !values.mayRun(*end.home.function, *stmt))
    return false;
  const auto cancels = [](const ir::Site& call) {
    return ir::routineOf(*call.expr)->operation == mpi::Operation::Cancel;
  };
  return !ir::argumentOf(*end.call.expr, Role::Request) || std::ranges::none_of(context.facts.mpiCalls(), cancels);
}

void findLoneEnds(const Context& context, bool sending, std::vector<Detection>& found) {
  Values values(context.facts);
  std::vector<LoneEnd> faults = messagePairsOf(context.facts).lone;
  std::erase_if(faults, [&](const LoneEnd& lone) { return !isFault(context, values, lone); });
  for (const LoneEnd& lone : faults) {
    const MessageEnd& end = lone.end;
    // Two ends of one exchange that miss each other are one fault, which stands at the send.
    const auto mate = std::ranges::find_if(faults, [&](const LoneEnd& other) {
      return other.end.isSend != end.isSend && other.end.home.function == end.home.function && other.isInExchange;
    });
    if (end.isSend != sending || (!sending && mate != faults.end())) continue;
    const std::string call = end.home == end.call ? routineName(*end.call.expr) : "call";
    Detection& detection =
        report(found, end.home, Severity::Warning,
               std::string("Nothing in the program ") + (sending ? "receives" : "sends") + " a message" +
                   describe(context, lone) + ", so this " + call + " can never be matched");
    if (mate == faults.end()) continue;
    const Location other = context.program.locate(mate->end.home);
    detection.finding.related.push_back({other, "nothing is sent to this receive"});
    if (!lone.hasTagMate)
      detection.finding.message +=
          "; the receive on " + lineOf(context, other, end.home) + " has " + describeTag(context, mate->end);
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
