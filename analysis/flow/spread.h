// How a value is spread over the ranks, and which ranks run a statement. Both hold for any number of ranks above one.
#pragma once

#include <optional>

#include "analysis/flow/region.h"
#include "analysis/ir/program.h"

namespace mpils::flow {

/// Tells ranks and communicators apart: a number, or a value that is known only to equal itself.
struct Identity {
  enum class Kind : uint8_t { Unknown, Number, Symbol };
  Kind kind = Kind::Unknown;
  int64_t value = 0;  ///< For an MPI constant, mpi::Constant::value. A duplicate of a communicator has the original's.

  bool isKnown() const { return kind != Kind::Unknown; }
  std::optional<int64_t> number() const { return kind == Kind::Number ? std::optional(value) : std::nullopt; }
  bool isWorld() const;
  static Identity world();
  friend bool operator==(const Identity&, const Identity&) = default;
};

enum class SpreadKind : uint8_t {
  Unknown,
  Undefined,     ///< Nothing has set it.
  Same,          ///< On all ranks of `comm`.
  OneRank,       ///< Set on rank `rank` of `comm` only.
  Partial,       ///< Each rank's share of a sum, product, minimum or maximum.
  RankFunction,  ///< Computed from the rank and values that all ranks share.
  Differs,       ///< Each rank's own data.
};

/// What a value is, where that is more than data.
enum class Meaning : uint8_t {
  None,
  Rank,        ///< In `comm`.
  Size,        ///< Of `comm`.
  IsRank,      ///< True exactly on rank `rank`.
  IsNotRank,   ///< False exactly there.
  OnlyIfRank,  ///< True at most there.
  UnlessRank,  ///< False at most there.
  IsAlone,     ///< True only if there is one rank.
  IsNotAlone,  ///< False only if there is one rank.
};

struct Spread {
  SpreadKind kind = SpreadKind::Unknown;
  Meaning meaning = Meaning::None;
  ir::Op reduction = ir::Op::None;  ///< Of a Partial.
  bool isPresumed : 1 = false;      ///< Same, if a call that filled some of an array filled all that matters.
  bool fromArguments : 1 = false;   ///< Depends on the command line or the environment.
  bool fromInput : 1 = false;       ///< Depends on something read.
  bool fromSetting : 1 = false;     ///< Depends on a value that the build chooses.
  bool fromClock : 1 = false;
  bool fromSize : 1 = false;    ///< Depends on the number of ranks.
  bool fromOffset : 1 = false;  ///< Depends on the rank times a length, as an index into the whole problem does.
  bool fromData : 1 = false;    ///< Differs because real numbers, or values from messages, clocks or generators, do.
  /// The ranks but `rank` lack what `lacking` gave that rank, and this is that value or was computed from it.
  bool isLacking : 1 = false;
  bool othersUndefined : 1 = false;  ///< What they have instead was never set.
  Identity value;
  Identity comm;
  Identity rank;
  /// What made it so, if one place did: the MPI call, the assignment on one rank, the accumulation.
  ir::Site since;
  ir::Site lacking;

  bool differs() const {
    return kind == SpreadKind::Partial || kind == SpreadKind::RankFunction || kind == SpreadKind::Differs;
  }
  friend bool operator==(const Spread&, const Spread&) = default;
};

/// What the spreads in a function have among them. Most functions have none of it, and rules pass those by.
struct SpreadDigest {
  bool anyDiffers = false;
  bool anyFromSize = false;

  void add(const SpreadDigest& other) {
    anyDiffers |= other.anyDiffers;
    anyFromSize |= other.anyFromSize;
  }
};

enum class GuardKind : uint8_t {
  Unknown,    ///< A condition of unknown spread, or callers that disagree.
  AllRanks,   ///< All ranks that entered the program (for library code, the outermost function), or none.
  OneRank,    ///< At most rank `rank` of `comm`.
  AllButOne,  ///< All but that rank, or none.
  SomeRanks,  ///< A condition that differs between ranks decides.
};

struct Guard {
  GuardKind kind = GuardKind::Unknown;
  Identity comm;
  Identity rank;
  ir::Site condition;  ///< The test that decides, maybe in a caller.

  friend bool operator==(const Guard&, const Guard&) = default;
};

}  // namespace mpils::flow
