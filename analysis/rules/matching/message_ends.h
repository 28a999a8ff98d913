// Pairs the sends and receives of a program by tag, datatype and communicator, without a run.
//
// An end's home is its function, or for a wrapper that is given the tag, each caller. Ends that surely match within
// their home are an exchange of their own, and explain no end elsewhere unless they surely match that too.
#pragma once

#include <unordered_set>

#include "analysis/rules/support/values.h"

namespace mpils::rules {

struct MessageEnd {
  ir::Site call;  ///< The MPI call.
  ir::Site home;  ///< That call, or the call of its wrapper.
  ir::Site tag;
  bool isSend = false;
  ValueSet tags;
  const mpi::Constant* comm = nullptr;
  const mpi::Constant* datatype = nullptr;
};

/// An end that nothing could match.
struct LoneEnd {
  MessageEnd end;
  bool isInExchange = false;  ///< Its home has opposite ends. Else one may lie in code that is not at hand.
  bool hasOpposites = false;  ///< The program has some.
  bool hasTagMate = false;    ///< One of those may have its tag.
};

struct MessagePairs {
  std::vector<LoneEnd> lone;
  /// The calls that have counterparts, and whose tag and datatype could be compared with all that might be.
  std::unordered_set<const ir::Expr*> paired;
  /// The calls that match within a home and can't match an open end elsewhere, each with that home.
  std::set<std::pair<const ir::Expr*, const ir::Function*>> selfContained;
};

const MessagePairs& messagePairsOf(const flow::Facts& facts);
/// Whether the other end of a message could be in code that is missing, switched off or in another program.
bool mayHaveUnseenEnds(const flow::Facts& facts, bool ofSends);

}  // namespace mpils::rules
