// Why ranks got stuck, or left messages behind.
//
// Stuck ranks are made to go on: blocked sends are buffered, and then blocked receives are left posted. An operation
// that still finds no counterpart is missing one; if all do, the fault is only their order.
#pragma once

#include <vector>

#include "analysis/ranks/world/objects.h"

namespace mpils::ranks {

class World;

struct Position {
  int rank = 0;
  const Call* call = nullptr;  ///< Null once it has exited.
  std::vector<const Operation*> awaited;
};

/// A moment at which no rank could move.
struct Stall {
  std::vector<Position> positions;  ///< By rank.
  bool isFinal = false;             ///< Buffering didn't help.
  std::vector<const Operation*> buffered;
};

struct StallHistory {
  std::vector<Stall> stalls;
  const Operation* mismatchedSend = nullptr;
  std::vector<Position> finalPositions;
  bool hasRunToEnd = false;
  int forcings = 0;
};

struct Standstill {
  enum class Cause : uint8_t {
    MissingReceive,
    MissingSend,
    TagMismatch,
    PeerMismatch,
    CommunicatorMismatch,
    SkippedCollective,
    Deadlock,
    NeedsBuffering,
  };

  Cause cause = Cause::Deadlock;
  const Operation* blamed = nullptr;  ///< In a mismatch, the receive.
  /// The send of a mismatch, or for a missing call the unrelated operation that took its place.
  const Operation* other = nullptr;
  /// The ranks that it waited for, and where they stood. In a deadlock, those of the cycle in order.
  std::vector<Position> peers;
};

Stall observe(World& world, bool isFinal);
std::vector<Standstill> diagnose(World& world, const StallHistory& history);
/// Whether a call that is in the text but not in the IR could be the one that is missing.
bool isExplainedByLostCall(World& world, const Standstill& standstill);

}  // namespace mpils::ranks
