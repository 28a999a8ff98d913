// What running some code does: the memory it reads and writes, and what else the world could notice.
#pragma once

#include <optional>
#include <vector>

#include "analysis/flow/region.h"
#include "analysis/ir/polynomial.h"

namespace mpils::flow {

/// `to - from`, if that is a constant.
std::optional<int64_t> distance(const std::optional<ir::Poly>& from, const std::optional<ir::Poly>& to);

/// Subscripts in one dimension, both ends included, as Facts::linearOf gives them. An end that is missing is not known.
struct IndexRange {
  std::optional<ir::Poly> first;
  std::optional<ir::Poly> last;

  friend bool operator==(const IndexRange&, const IndexRange&) = default;
};

struct Access {
  const Region* region = nullptr;
  /// One for each subscript as written; empty for the whole region or an unknown part. The variable of a loop inside
  /// the code that was asked about is replaced by its bounds.
  std::vector<IndexRange> ranges;
  const ir::Expr* expr = nullptr;  ///< The place, the argument, or the call whose callee does it.
  bool isComplete = false;         ///< A write that replaces the whole region whenever the code runs.
  bool isDeep = false;             ///< Also whatever pointers in the region lead to, as in an unknown call.

  friend bool operator==(const Access&, const Access&) = default;
};

/// What code may do besides touching memory, its callees included.
struct Behaviour {
  bool callsMpi : 1 = false;
  bool communicates : 1 = false;  ///< Any of the next five, or completes a request.
  bool collective : 1 = false;
  bool pointToPoint : 1 = false;
  bool oneSided : 1 = false;
  bool mpiFile : 1 = false;
  bool dependsOnArrival : 1 = false;  ///< A wildcard receive, ready send, nonblocking probe, test or cancel.
  bool output : 1 = false;
  bool writesFile : 1 = false;  ///< Output that goes elsewhere than to standard output or error.
  bool input : 1 = false;
  bool fileControl : 1 = false;
  bool readsClock : 1 = false;
  bool varies : 1 = false;     ///< Draws random numbers, or asks for a host name or the like.
  bool allocates : 1 = false;  ///< Or frees.
  bool ends : 1 = false;       ///< May end the program, or finalize MPI.
  bool unknown : 1 = false;    ///< Runs code that is not at hand, which may also touch any global.

  bool doesIo() const { return output || input || fileControl || mpiFile; }
  bool usesFiles() const { return writesFile || input || fileControl || mpiFile; }
  Behaviour& operator|=(const Behaviour& other);
  friend bool operator==(const Behaviour&, const Behaviour&) = default;
};

struct Effects {
  std::vector<Access> reads;
  std::vector<Access> writes;  ///< A nonblocking call touches its buffers where it is posted, not where it completes.
  Behaviour does;
  bool mayLeave = false;      ///< A return, break, continue or goto leads out of the statement.
  bool mayBeEntered = false;  ///< It holds a label.

  friend bool operator==(const Effects&, const Effects&) = default;
};

}  // namespace mpils::flow
