// The hover of an MPI call: what each argument is for, and who talks to whom in the rank runs.
#include <algorithm>
#include <map>

#include "analysis/base/markdown.h"
#include "analysis/flow/calls.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/ir/walk.h"

namespace mpils::hover {

using ir::Site;
using mpi::Role;

namespace {

constexpr int preferredRankCount = 4;
constexpr size_t maxRows = 8;

std::string_view purposeOf(Role role) {
  switch (role) {
    case Role::SendBuffer: return "data to send";
    case Role::SendCount: return "elements to send";
    case Role::SendType: return "type of the elements sent";
    case Role::SendCounts: return "elements to send to each rank";
    case Role::SendDisplacements: return "where each rank's data starts";
    case Role::SendTypes: return "type sent to each rank";
    case Role::RecvBuffer: return "receives the data";
    case Role::RecvCount: return "elements to receive";
    case Role::RecvType: return "type of the elements received";
    case Role::RecvCounts: return "elements from each rank";
    case Role::RecvDisplacements: return "where each rank's data goes";
    case Role::RecvTypes: return "type received from each rank";
    case Role::Buffer: return "data to send, and where it arrives";
    case Role::Count: return "number of elements";
    case Role::Datatype: return "type of the elements";
    case Role::Destination: return "destination rank";
    case Role::Source: return "source rank";
    case Role::SendTag: return "tag of the message";
    case Role::RecvTag: return "tag to accept";
    case Role::Root: return "root rank";
    case Role::Op: return "reduction operator";
    case Role::Request: return "request";
    case Role::Requests: return "requests";
    case Role::RequestCount: return "number of requests";
    case Role::Status: return "source, tag and size of the message";
    case Role::Statuses: return "a status for each request";
    case Role::Comm: return "communicator";
    case Role::NewComm: return "new communicator";
    case Role::NewType: return "new datatype";
    case Role::Window: return "window";
    case Role::Rank: return "rank";
    case Role::Color: return "ranks with equal values go together";
    case Role::Key: return "order in the new communicator";
    case Role::TargetRank: return "rank whose window is accessed";
    case Role::TargetDisplacement: return "offset in that window";
    default: return "";
  }
}

std::string describeParameter(const mpi::Parameter& parameter) {
  std::string text = parameter.direction == mpi::Direction::In    ? "in"
                     : parameter.direction == mpi::Direction::Out ? "out"
                                                                  : "in and out";
  if (const std::string_view purpose = purposeOf(parameter.role); !purpose.empty())
    text = std::string(purpose) + " (" + text + ")";
  return parameter.significance == mpi::Significance::RootOnly ? text + ", on the root only" : text;
}

std::string argumentTable(const rules::Context& context, Site call) {
  const mpi::Routine& routine = *ir::routineOf(*call.expr);
  std::string rows;
  for (size_t index = 0; index < std::min(routine.parameters.size(), call.expr->operands.size()); ++index) {
    const ir::Expr& argument = call.expr->operands[index];
    if (argument.kind == ir::ExprKind::Absent) continue;
    const bool hasText = argument.span != call.expr->span;
    rows += "\n| " + markdown::escape(routine.parameters[index].name) + " | " +
            (hasText ? markdown::code(ir::textOf(context.program, *call.function, argument.span), true) : "") + " | " +
            describeParameter(routine.parameters[index]) + " |";
  }
  return rows.empty() ? rows : "\n\n| Parameter | Argument | Role |\n|---|---|---|" + rows;
}

/// The entries of the run that fits in a table and has a handy number of ranks, which is never one.
template <class Entry, class Concerns>
std::vector<const Entry*> entriesFor(const std::vector<Entry>& entries, const Concerns& concerns) {
  std::map<int, std::vector<const Entry*>> byRankCount;
  for (const Entry& entry : entries) {
    if (entry.rankCount > 1 && concerns(entry)) byRankCount[entry.rankCount].push_back(&entry);
  }
  const auto best = std::ranges::min_element(byRankCount, {}, [](const auto& run) {
    // With two ranks, both neighbours are the same one.
    return std::tuple(run.first == 2, run.second.size() > maxRows, std::abs(run.first - preferredRankCount));
  });
  return best == byRankCount.end() ? std::vector<const Entry*>() : best->second;
}

std::string table(int rankCount, const std::string& head, const std::vector<std::string>& rows) {
  std::string text = "\n\nWith " + std::to_string(rankCount) + " ranks:\n\n" + head;
  for (size_t index = 0; index < std::min(rows.size(), maxRows); ++index) text += "\n" + rows[index];
  if (rows.size() > maxRows) text += "\n\nand " + std::to_string(rows.size() - maxRows) + " more";
  return text;
}

std::string meetingTable(const rules::Context& context, Site call) {
  const auto meetings = entriesFor(context.runs.meetings, [&](const ranks::Meeting& each) {
    return std::ranges::find(each.sites, call) != each.sites.end();
  });
  std::vector<std::string> rows;
  for (const ranks::Meeting* meeting : meetings) {
    for (auto site = meeting->sites.begin(); site != meeting->sites.end(); ++site) {
      if (!*site || std::find(meeting->sites.begin(), site, *site) != site) continue;
      std::string ranks;
      for (size_t index = 0; index < meeting->ranks.size(); ++index) {
        if (meeting->sites[index] != *site) continue;
        ranks += (ranks.empty() ? "" : ", ") + std::to_string(meeting->ranks[index]) +
                 (meeting->root == meeting->ranks[index] ? " (root)" : "");
      }
      std::string row = "| " + ranks + " | " + lineOf(context, *site, call) + " |";
      if (std::ranges::find(rows, row) == rows.end()) rows.push_back(std::move(row));
    }
  }
  return rows.empty() ? "" : table(meetings.front()->rankCount, "| Ranks | Call it on |\n|---|---|", rows);
}

std::string summaryOf(const rules::Context& context, Site call) {
  const mpi::Routine& routine = *ir::routineOf(*call.expr);
  std::string text = "**" + markdown::escape(routine.name) + "**";
  std::vector<std::string> traits;
  if (routine.form != mpi::Form::Blocking)
    traits.emplace_back(routine.form == mpi::Form::Persistent ? "persistent" : "nonblocking");
  if (routine.isCollective) traits.emplace_back("collective");
  const flow::Guard guard = context.facts.guardOf(call);
  if (guard.kind == flow::GuardKind::OneRank)
    traits.push_back("called by " + (guard.rank.number() ? flow::describeRank(guard.rank) : "one rank") + " only");
  if (guard.kind == flow::GuardKind::AllButOne) traits.push_back("called by all but " + flow::describeRank(guard.rank));
  for (const std::string& trait : traits) text += (&trait == traits.data() ? ": " : ", ") + trait;
  return text;
}

}  // namespace

std::string transferTable(const rules::Context& context, std::span<const Site> calls, Site reader) {
  auto transfers = entriesFor(context.runs.transfers, [&](const ranks::Transfer& each) {
    return std::ranges::count(calls, each.send) + std::ranges::count(calls, each.receive) > 0;
  });
  if (transfers.empty()) return "";
  std::ranges::stable_sort(transfers, {}, [](const ranks::Transfer* each) { return std::pair(each->from, each->to); });
  const auto number = [](std::optional<int64_t> value) { return value ? std::to_string(*value) : "?"; };
  std::vector<std::string> rows;
  for (const ranks::Transfer* each : transfers) {
    rows.push_back("| " + std::to_string(each->from) + " | " + std::to_string(each->to) + " | " + number(each->tag) +
                   " | " + number(each->count) + " | " + lineOf(context, each->send, reader) + " | " +
                   lineOf(context, each->receive, reader) + " |");
  }
  return table(transfers.front()->rankCount,
               "| From | To | Tag | Count | Sent on | Received on |\n|---|---|---|---|---|---|", rows);
}

std::string describeCall(const rules::Context& context, Site call) {
  return summaryOf(context, call) + argumentTable(context, call) + transferTable(context, {&call, 1}, call) +
         meetingTable(context, call);
}

}  // namespace mpils::hover
