#include "analysis/ranks/world/standstill.h"

#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/world.h"

namespace mpils::ranks {
namespace {

using Cause = Standstill::Cause;
using Kind = Operation::Kind;
using Operations = std::vector<const Operation*>;

bool isMessage(const Operation& operation) { return operation.kind <= Kind::Probe; }

bool shareChannel(const Operation& left, const Operation& right) {
  const bool isAnySender = left.sender() == anyRank || right.sender() == anyRank;
  return (left.kind == Kind::Send) == (right.kind == Kind::Send) && left.receiver() == right.receiver() &&
         (isAnySender || left.sender() == right.sender()) && left.call->comm == right.call->comm;
}

/// The rank that `operation` was waiting for when the ranks stood at `positions`.
int awaitedRank(const Operation& operation, const std::vector<Position>& positions) {
  if (operation.peer >= 0) return operation.peer;
  if (operation.partner) return operation.partner->rank();
  if (operation.gathering) {
    for (const int member : operation.gathering->channel->members) {
      const auto isThere = [&](const Operation* other) { return other->gathering == operation.gathering; };
      if (std::ranges::none_of(positions[member].awaited, isThere)) return member;
    }
  }
  return (operation.rank() + 1) % static_cast<int>(positions.size());
}

Standstill withPeer(Cause cause, const Operation& blamed, const Operation* other,
                    const std::vector<Position>& positions) {
  Standstill standstill{cause, &blamed, other};
  if (!positions.empty()) standstill.peers.push_back(positions[awaitedRank(blamed, positions)]);
  return standstill;
}

Standstill findCycle(Cause cause, const Stall& stall) {
  const auto& positions = stall.positions;
  const auto isBlocked = [](const Position& position) { return !position.awaited.empty(); };
  std::vector<Position> path;
  int rank = stall.isFinal ? std::ranges::find_if(positions, isBlocked)->rank : stall.buffered.front()->rank();
  while (std::ranges::find(path, rank, &Position::rank) == path.end()) {
    path.push_back(positions[rank]);
    if (!isBlocked(path.back())) break;
    rank = awaitedRank(*path.back().awaited.front(), positions);
  }
  if (isBlocked(path.back())) path.erase(path.begin(), std::ranges::find(path, rank, &Position::rank));
  const auto blamed = std::ranges::find_if(path, [&](const Position& position) {
    const Kind kind = isBlocked(position) ? position.awaited.front()->kind : Kind::Local;
    return stall.isFinal ? kind <= Kind::Probe : kind == Kind::Send;
  });
  if (blamed != path.end()) std::ranges::rotate(path, blamed);
  return {cause, path.front().awaited.front(), nullptr, {path.begin() + 1, path.end()}};
}

std::optional<Cause> nearMiss(const Operation& send, const Operation& receive) {
  const bool isAddressed = send.peer == receive.rank();
  const bool isExpected = receive.peer == anyRank || receive.peer == send.rank();
  const bool isSameComm = send.call->comm == receive.call->comm;
  const bool isSameTag = tagsAgree(send.tag, receive.tag);
  if (isAddressed && isExpected && isSameComm) return isSameTag ? std::nullopt : std::optional(Cause::TagMismatch);
  if (isSameTag && !isSameComm && (isAddressed || isExpected)) return Cause::CommunicatorMismatch;
  if (isSameTag && (isAddressed || receive.peer == send.rank())) return Cause::PeerMismatch;
  return std::nullopt;
}

class Diagnosis {
 public:
  Diagnosis(World& world, const StallHistory& history) : history_(history) {
    for (int rank = 0; rank < world.size(); ++rank) {
      for (const auto* queue : {&world.rank(rank).unmatchedSends, &world.rank(rank).unmatchedReceives}) {
        for (const Operation* operation : *queue) {
          if (operation->kind != Kind::Probe || operation->call->routine.form == mpi::Form::Blocking)
            leftovers_.push_back(operation);
        }
      }
    }
  }

  std::vector<Standstill> run() const {
    std::vector<Standstill> found;
    for (const Stall& stall : history_.stalls) {
      if (auto missing = explainByLeftover(stall)) return append(found, *missing);
      if (!stall.isFinal) {
        if (!std::ranges::all_of(stall.buffered, &Operation::partner)) continue;
        // Sends that merely wait behind a circle of other calls are not its cause.
        const Standstill cycle = findCycle(Cause::NeedsBuffering, stall);
        if (cycle.blamed->kind == Kind::Send) found.push_back(cycle);
        continue;
      }
      if (auto skipped = explainBySkippedCollective(stall)) return append(found, *skipped);
      return append(found, findCycle(Cause::Deadlock, stall));
    }
    if (const auto shifted = explainMismatch()) return append(found, *shifted);
    if (!history_.finalPositions.empty() && !leftovers_.empty())
      return append(found, explain(*leftovers_.front(), *leftovers_.front(), history_.finalPositions));
    return found;
  }

 private:
  static std::vector<Standstill> append(std::vector<Standstill>& found, const Standstill& last) {
    found.push_back(last);
    return found;
  }

  /// `blamed` is where the shortage began that leaves `leftover` without a counterpart.
  Standstill explain(const Operation& leftover, const Operation& blamed, const std::vector<Position>& positions) const {
    const bool isSend = leftover.kind == Kind::Send;
    std::optional<Standstill> best;
    for (const Operation* other : leftovers_) {
      if ((other->kind == Kind::Send) == isSend) continue;
      const Operation* send = isSend ? &leftover : other;
      const Operation* receive = isSend ? other : &leftover;
      const auto cause = nearMiss(*send, *receive);
      if (cause && (!best || *cause < best->cause)) best = {*cause, receive, send};
    }
    return best.value_or(
        withPeer(isSend ? Cause::MissingReceive : Cause::MissingSend, blamed, blamed.partner, positions));
  }

  const Operation* leftoverLike(const Operation& operation) const {
    if (!history_.hasRunToEnd && history_.mismatchedSend == nullptr) return nullptr;
    const auto found = std::ranges::find_if(leftovers_, [&](const Operation* leftover) {
      return shareChannel(*leftover, operation) && tagsAgree(leftover->tag, operation.tag) &&
             (history_.hasRunToEnd || leftover->isDone);
    });
    return found == leftovers_.end() ? nullptr : *found;
  }

  std::optional<Standstill> explainMismatch() const {
    const Operation* send = history_.mismatchedSend;
    if (!send) return std::nullopt;
    for (const Operation* side : {send, static_cast<const Operation*>(send->partner)}) {
      if (const Operation* leftover = leftoverLike(*side)) return explain(*leftover, *side, {});
    }
    return std::nullopt;
  }

  std::optional<Standstill> explainByLeftover(const Stall& stall) const {
    Operations stuck = stall.buffered;
    for (const Position& position : stall.positions) {
      if (stall.isFinal)
        std::ranges::copy_if(position.awaited, std::back_inserter(stuck),
                             [](const Operation* each) { return isMessage(*each); });
    }
    for (const Operation* operation : stuck) {
      if (std::ranges::find(leftovers_, operation) == leftovers_.end()) continue;
      if (const auto shifted = explainMismatch()) return shifted;
      return explain(*operation, *operation, stall.positions);
    }
    for (const Operation* operation : stuck) {
      if (const Operation* leftover = leftoverLike(*operation)) return explain(*leftover, *operation, stall.positions);
    }
    return std::nullopt;
  }

  static std::optional<Standstill> explainBySkippedCollective(const Stall& stall) {
    for (const Position& position : stall.positions) {
      for (const Operation* operation : position.awaited) {
        const Gathering* gathering = operation->gathering;
        if (gathering && (!gathering->isComplete() || gathering->isBroken))
          return withPeer(Cause::SkippedCollective, *operation, nullptr, stall.positions);
      }
    }
    return std::nullopt;
  }

  const StallHistory& history_;
  Operations leftovers_;
};

bool couldBeCounterpart(const mpi::Routine& lost, const Operation& operation) {
  if (operation.kind == Kind::Send) return lost.has(mpi::Role::Source);
  if (isMessage(operation)) return lost.has(mpi::Role::Destination);
  return lost.operation == operation.call->operation() || lost.category == mpi::Category::OneSided;
}

}  // namespace

Stall observe(World& world, bool isFinal) {
  Stall stall{.isFinal = isFinal};
  for (int number = 0; number < world.size(); ++number) {
    const Rank& rank = world.rank(number);
    Position& position = stall.positions.emplace_back(number, rank.hasExited ? rank.finalize : rank.blockedIn);
    if (rank.hasExited) continue;
    std::ranges::copy_if(rank.awaited, std::back_inserter(position.awaited),
                         [](const Operation* each) { return !each->isDone; });
  }
  return stall;
}

std::vector<Standstill> diagnose(World& world, const StallHistory& history) { return Diagnosis(world, history).run(); }

bool isExplainedByLostCall(World& world, const Standstill& standstill) {
  return std::ranges::any_of(world.program().lostCalls(), [&](const LostCall& lost) {
    if (!couldBeCounterpart(*lost.routine, *standstill.blamed) &&
        !(standstill.other && couldBeCounterpart(*lost.routine, *standstill.other)))
      return false;
    if (!lost.owner) return lost.isBroken;
    for (int rank = 0; rank < world.size(); ++rank) {
      if (world.rank(rank).process.hasEntered(*lost.owner)) return true;
    }
    return false;
  });
}

}  // namespace mpils::ranks
