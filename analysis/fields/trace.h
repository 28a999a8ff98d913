// What one rank does to its arrays, in order: which sections it computes, copies, sends and receives.
#pragma once

#include "analysis/fields/section.h"
#include "analysis/flow/facts.h"

namespace mpils::fields {

/// Indexes Trace::events.
using Time = uint32_t;

struct Array {
  /// Shared by the arrays that one statement makes again and again, and by their copies.
  uint64_t lineage = 0;
  int64_t size = 0;  ///< In bytes; 0 if it is not known.
  bool isZeroed = false;
  bool isLost = false;  ///< A window or a plan may change it at any time, or it was touched out of bounds.
  std::vector<Time> writes;
};

struct Read {
  Section section;
  Time time = 0;  ///< It sees the events before this one.
  ir::Site site;
  bool isCertain = true;  ///< No test of the position or of the data decides it.
};

/// A Fold whose result went into a value.
struct Ingredient {
  Time fold = 0;
  int64_t divisor = 1;  ///< The integers that the result was divided by.

  friend bool operator==(const Ingredient&, const Ingredient&) = default;
};

/// A call in progress. The first is `main`.
struct Call {
  ir::Site site;
  uint32_t caller = 0;
  std::vector<std::pair<const ir::Expr*, ArrayId>> arrays;  ///< The arguments that hand over one.
};

/// One execution of a loop that repeats its work, as a time loop does. The first stands for none.
struct Repetition {
  ir::Site test;
  const ir::Stmt* loop = nullptr;
  uint32_t outer = 0;
  bool hasMessages = false;
};

struct Event {
  enum class Kind : uint8_t {
    Constant,  ///< Stores a value that is the same in each cell and on each rank.
    Compute,
    Copy,     ///< Of its one read.
    Receive,  ///< A message.
    Fill,     ///< The result of a collective.
    Send,     ///< Of `section`.
    Fold,     ///< Accumulates its reads in a scalar, over the axes of `section`.
    Reduce,   ///< Its ingredients go into a reduction over the ranks.
    Escape,   ///< They go where the trace can't follow.
  };

  Kind kind = Kind::Compute;
  ir::Site site;
  Section section;
  std::vector<Read> reads;
  std::vector<Ingredient> ingredients;
  ir::Op op = ir::Op::None;     ///< Of a Fold or Reduce.
  std::optional<int64_t> peer;  ///< Of a Send or Receive.
  uint32_t call = 0;
  uint32_t repetition = 0;
  uint32_t pass = 0;        ///< Tells all passes of all repetitions apart.
  bool isInSweep = false;   ///< A Fold that starts afresh for each row or plane.
  bool isRepeated = false;  ///< In the second or a later pass of some repetition.
  bool isForced = false;    ///< Traced because it may run on another occasion.

  bool isStore() const { return kind <= Kind::Fill; }
};

struct Trace {
  /// Whether it came to the end, on a rank that has all its neighbours. Only then does an absence mean anything.
  bool isWhole = false;
  int rank = 0;
  int rankCount = 0;
  std::vector<Array> arrays;
  std::vector<Axis> axes;
  std::vector<Event> events;
  std::vector<Call> calls{1};
  std::vector<Repetition> repetitions{1};
  /// The array that the watched expression led to, and when, each time that it was evaluated.
  std::vector<std::pair<ArrayId, Time>> sightings;
};

/// Of a rank in the middle of the others.
Trace traceInteriorRank(const flow::Facts& facts, const ir::Expr* watched = nullptr);
Trace traceRoot(const flow::Facts& facts, int rankCount);
/// Worked out once.
const Trace& traceOf(const flow::Facts& facts);

}  // namespace mpils::fields
