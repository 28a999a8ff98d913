// What an MPI call does with one of its buffers, which the standard settles.
#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/ir/walk.h"

namespace mpils::hover {
namespace {

using mpi::Operation;
using mpi::Role;

std::string resultOf(const ir::Expr& call) {
  const ir::Expr* op = ir::argumentOf(call, Role::Op);
  switch (op && ir::constantOf(*op) ? ir::constantOf(*op)->reduction : mpi::Reduction::None) {
    case mpi::Reduction::Sum: return "sum";
    case mpi::Reduction::Prod: return "product";
    case mpi::Reduction::Max:
    case mpi::Reduction::MaxLoc: return "maximum";
    case mpi::Reduction::Min:
    case mpi::Reduction::MinLoc: return "minimum";
    default: return "reduction";
  }
}

/// ", from the `MPI_Send` on line 30", if runs have matched it with just one call.
std::string counterpartOf(const rules::Context& context, ir::Site call, bool sends, ir::Site reader) {
  ir::Site only;
  for (const ranks::Transfer& transfer : context.runs.transfers) {
    if ((sends ? transfer.send : transfer.receive) != call) continue;
    const ir::Site other = sends ? transfer.receive : transfer.send;
    if (only && only != other) return "";
    only = other;
  }
  const ir::Expr* buffer = only ? ir::argumentOf(*only.expr, sends ? Role::RecvBuffer : Role::SendBuffer) : nullptr;
  if (!buffer) return "";
  return (sends ? ", into " : ", from ") + codeOf(context, {only.function, buffer}) + " on " +
         lineOf(context, only, reader);
}

}  // namespace

std::string describeTransfer(const rules::Context& context, ir::Site call, const mpi::Parameter& buffer,
                             ir::Site reader) {
  const mpi::Routine& routine = *ir::routineOf(*call.expr);
  const auto text = [&](Role role) {
    const ir::Expr* argument = ir::argumentOf(*call.expr, role);
    return argument ? codeOf(context, {call.function, argument}) : "";
  };
  const bool isSent = buffer.direction == mpi::Direction::In;
  const std::string ranks = "all ranks of " + text(Role::Comm), root = "rank " + text(Role::Root);
  const std::string same = "**same on " + ranks + "**: ";
  if (routine.has(Role::TargetRank))
    return (isSent ? "**sent to the window** of rank " : "**fetched from the window** of rank ") +
           text(Role::TargetRank);
  switch (routine.operation) {
    case Operation::Send:
    case Operation::Recv:
    case Operation::Sendrecv:
    case Operation::SendrecvReplace: {
      const ir::Expr* source = ir::argumentOf(*call.expr, Role::Source);
      const bool isAny =
          source && ir::constantOf(*source) && ir::constantOf(*source)->meaning == mpi::Meaning::AnySource;
      return (isSent ? "**sent to rank " + text(Role::Destination) + "**"
                     : "**what " + (isAny ? "any rank" : "rank " + text(Role::Source)) + " sent**") +
             counterpartOf(context, call, isSent, reader);
    }
    case Operation::Bcast: return same + "the value of " + root;
    case Operation::Allreduce:
      return isSent ? "**this rank's part** of the " + resultOf(*call.expr) + " over " + ranks
                    : same + "their " + resultOf(*call.expr);
    case Operation::Reduce:
      return (isSent ? "**this rank's part** of the " : "**valid on " + root + " only**: the ") + resultOf(*call.expr) +
             " over " + ranks;
    case Operation::Scan:
    case Operation::Exscan:
      return isSent ? "**this rank's part** of a running " + resultOf(*call.expr)
                    : "**the " + resultOf(*call.expr) + " over the ranks " +
                          (routine.operation == Operation::Scan ? "up to" : "before") + " this one**";
    case Operation::ReduceScatter:
    case Operation::ReduceScatterBlock:
      return (isSent ? "**this rank's part** of the " : "**this rank's block** of the ") + resultOf(*call.expr) +
             " over " + ranks;
    case Operation::Gather:
    case Operation::Gatherv:
      return isSent ? "**this rank's block**, gathered on " + root
                    : "**valid on " + root + " only**: a block from each rank";
    case Operation::Allgather:
    case Operation::Allgatherv:
      return isSent ? "**this rank's block**, gathered on " + ranks : same + "a block from each";
    case Operation::Scatter:
    case Operation::Scatterv:
      return isSent ? "**dealt out by " + root + "**, a block to each rank"
                    : "**this rank's block** of what " + root + " dealt out";
    default: break;
  }
  if (routine.category != mpi::Category::Collective) return "";
  const std::string peers = routine.operation >= Operation::NeighborAllgather ? "neighbour" : "rank";
  return (isSent ? "**sent to each " : "**a block from each ") + peers + "** of " + text(Role::Comm);
}

}  // namespace mpils::hover
