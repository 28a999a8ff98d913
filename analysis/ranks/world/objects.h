// The state that MPI keeps during a run. Ranks are those of the world unless a name says "member".
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "analysis/ranks/world/call.h"

namespace mpils::ranks {

/// For each rank, the latest of its moments that is known to lie in the past.
using Clock = std::vector<int>;

inline void merge(Clock& clock, const Clock& other) {
  for (size_t rank = 0; rank < other.size(); ++rank) clock[rank] = std::max(clock[rank], other[rank]);
}

constexpr int anyRank = -1;
constexpr int noRank = -2;

struct Gathering;

/// Something that a rank has started and may wait for.
struct Operation {
  enum class Kind : uint8_t { Send, Receive, Probe, Collective, Epoch, Local };

  Kind kind = Kind::Local;
  const Call* call = nullptr;
  bool isDone = false;
  bool isCancelled = false;
  bool isUnknown = false;  ///< It was not followed, so nothing is known of what it received.
  int peer = noRank;
  Value tag;
  const Buffer* buffer = nullptr;
  Operation* partner = nullptr;
  Gathering* gathering = nullptr;
  Contents payload;
  Clock clock;  ///< Of its start.

  int rank() const { return call->rank; }
  int sender() const { return kind == Kind::Send ? rank() : peer; }
  int receiver() const { return kind == Kind::Send ? peer : rank(); }
  Party party(std::string note = {}) const;
};

/// The calls that make up one collective operation.
struct Gathering {
  Communicator* channel = nullptr;
  std::vector<Operation*> arrivals;  ///< By member; null for those still to come.
  size_t arrived = 0;
  bool isBroken = false;  ///< Its members called different routines.

  bool isComplete() const { return arrived == arrivals.size(); }
  const Call& call(size_t member) const { return *arrivals[member]->call; }
};

struct Topology {
  std::vector<int64_t> dimensions;
  std::vector<bool> periodic;
  bool isCartesian = false;
  /// By member; noRank where a grid has no neighbour.
  std::vector<std::vector<int>> sources;
  std::vector<std::vector<int>> destinations;

  std::vector<int64_t> coordinatesOf(int64_t member) const;
  /// noRank outside a grid that isn't periodic.
  int memberAt(const std::vector<int64_t>& coordinates) const;
};

struct Communicator {
  std::vector<int> members;   ///< Of an inter-communicator, one group and then the other.
  size_t firstGroupSize = 0;  ///< 0 unless it is an inter-communicator.
  std::optional<Topology> topology;
  std::deque<Gathering> gatherings;
  std::vector<size_t> nextGathering;  ///< By member.

  bool isInter() const { return firstGroupSize != 0; }
  int memberOf(int rank) const { return static_cast<int>(std::ranges::find(members, rank) - members.begin()); }
  std::span<const int> localGroup(int rank) const;
  /// The group that the rank's peers are numbered in.
  std::span<const int> peerGroup(int rank) const;
  int rankOf(int rank) const;
};

struct Request {
  const Call* creator = nullptr;
  const Call* starter = nullptr;     ///< Of its latest start.
  const Call* overwriter = nullptr;  ///< The call that stored another request over it while it was active.
  int64_t handle = 0;
  bool isActive = false;
  bool isUntracked = false;  ///< A wait on an unknown request may have completed it.
  std::vector<Operation*> parts;
  Communicator* channel = nullptr;  ///< In which the starts of a persistent collective meet.
  std::vector<bool> readyPartitions;

  bool isPersistent() const { return creator->routine.form == mpi::Form::Persistent; }
  bool isDone() const { return std::ranges::all_of(parts, &Operation::isDone); }
};

/// A read or write of window memory, by a remote call or by its owner.
struct WindowAccess {
  Party party;
  const Call* call = nullptr;  ///< Null for the owner's loads and stores.
  std::vector<ByteRange> ranges;
  bool isWrite = false;
  const mpi::Constant* atomicType = nullptr;  ///< Set for the accumulating calls.
  const Request* request = nullptr;
  int completedBy = noRank;
  int completedAt = 0;

  bool precedes(const Clock& clock) const { return completedBy != noRank && completedAt <= clock[completedBy]; }
};

struct Window {
  struct Member {
    const Call* creator = nullptr;
    Value base;
    const Call* fence = nullptr;  ///< Each is the call that opened an epoch which is still open.
    const Call* lockAll = nullptr;
    const Call* start = nullptr;
    const Call* post = nullptr;
    std::map<int, const Call*> locks;       ///< By target member.
    const Call* fencedOperation = nullptr;  ///< The first one that needs a closing fence.
    const Call* passiveSinceFence = nullptr;
    bool isUncertain = false;  ///< A lock or group was unknown, so its epochs are.
    std::vector<int> accessGroup;
    std::vector<int> exposureGroup;
    std::map<int, std::deque<Clock>> posts;  ///< Signals that have arrived, by rank.
    std::map<int, std::deque<Clock>> completes;
    Clock unlocked;  ///< Of everyone who has given up a lock on it.
    Clock unlockedExclusive;
    std::deque<WindowAccess> accesses;  ///< To its memory.
  };

  Communicator* channel = nullptr;
  std::vector<Member> members;

  Member& of(int rank) { return members[channel->memberOf(rank)]; }
  const Member& of(int rank) const { return members[channel->memberOf(rank)]; }
};

/// What a handle that a call created stands for. The pointer of its kind is null where that is unknown.
struct Handle {
  mpi::HandleKind kind = mpi::HandleKind::None;
  const Call* creator = nullptr;
  const Call* freer = nullptr;
  bool isCommitted = false;
  Communicator* comm = nullptr;
  const Datatype* type = nullptr;
  std::optional<std::vector<int>> group;
  Window* window = nullptr;
  Request* request = nullptr;
  Operation* message = nullptr;
};

/// A buffer that belongs to MPI until its operation completes.
struct Hold {
  const Call* call = nullptr;
  const Buffer* buffer = nullptr;
  std::vector<ByteRange> ranges;
  const Request* request = nullptr;
};

}  // namespace mpils::ranks
