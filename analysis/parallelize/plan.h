// Everything that is decided about a program before any text is written: which loops are distributed, and which calls
// go before which statements.
#pragma once

#include "analysis/parallelize/build.h"
#include "analysis/parallelize/names.h"
#include "analysis/parallelize/needs.h"

namespace mpils::parallelize {

/// A statement that new code goes before. The code runs for every call that reaches it, so it must suit them all.
struct Anchor {
  const ir::Function* function = nullptr;
  const ir::Stmt* stmt = nullptr;
};

struct Exchange {
  Anchor anchor;
  Need need;  ///< The one that it was made for.
  SplitId split = 0;
  NamedArray array;
  std::vector<std::string> sizes;  ///< The length of a row, the first and the last row; for Rows, also which.
  std::multimap<NodeId, Transfer> transfers;
};

struct SplitCall {
  Anchor anchor;
  SplitId split = 0;
  std::string first, last;
};

struct Plan {
  Plan(const flow::Facts& facts, const Build& build, const ir::Function& entry, const Obstacles& excluded,
       const OpenMacros& open);

  const Names& namesAt(NodeId entry) const;
  /// The nodes at which the statement starts, in all calls.
  std::vector<NodeId> entriesOf(const ir::Stmt& stmt) const;
  /// The node at which the text of a kernel starts.
  NodeId entryOf(const Kernel& kernel) const;
  const ir::Function& functionOf(SpotId spot) const { return *trace.frames[trace.spots[spot].frame]; }
  bool isWithin(SpotId inner, SpotId outer) const;
  /// Whether a call that all ranks make may go before the statement.
  bool canCommunicateAt(SpotId spot) const;
  int greatestWeight() const;

  const flow::Facts& facts;
  const Build& build;
  const ir::Function& entry;
  Words words;
  Trace trace;
  bool isWide = false;  ///< Fortran's indices need 64 bits, or may not be default integers.
  Decomposition parts;
  std::vector<Need> needs;
  std::vector<Exchange> exchanges;
  std::vector<SplitCall> splitCalls;

 private:
  mutable std::map<NodeId, Names> names_;
  mutable std::map<const ir::Stmt*, bool> canCommunicate_;
};

/// Each returns the kernels that stand in its way. If there are any, the plan must be made again without them.
Obstacles placeExchanges(Plan& plan);
Obstacles placeSplits(Plan& plan);
/// Kernels that are correct, but cost more than they save.
Obstacles findLosses(const Plan& plan);

Validity validityOf(const Plan& plan);

/// The statement that has the text of a kernel: a C `for` with its initialiser, or all of a DO CONCURRENT.
const ir::Stmt& writtenStatement(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt);
/// A PURE or ELEMENTAL procedure may not call MPI.
bool isPure(const ir::Program& program, const ir::Function& function);

}  // namespace mpils::parallelize
