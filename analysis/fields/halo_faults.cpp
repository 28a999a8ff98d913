#include "analysis/fields/halo_faults.h"

#include <algorithm>
#include <map>
#include <set>

namespace mpils::fields {
namespace {

using Kind = HaloFault::Kind;

class Judge {
 public:
  Judge(const Trace& trace, const Ghosts& ghosts) : trace_(trace), ghosts_(ghosts) {}

  std::optional<HaloFault> judge(std::vector<const Ghost*> reads) const {
    // The first pass may still see ghosts that were set with the initial values.
    const auto isEarly = [](const Ghost* ghost) { return !ghost->edge.event->isRepeated; };
    if (!std::ranges::all_of(reads, isEarly)) std::erase_if(reads, isEarly);
    const auto fresh = std::ranges::find_if(reads, &Ghost::isFresh);
    if (fresh != reads.end()) return (*fresh)->isCentral ? judgeMessages(**fresh) : std::nullopt;
    const Ghost& ghost = *reads.front();
    if (!ghosts_.isDivided(*ghost.axis, ghost.outward) || isSolvedLocally(ghost)) return std::nullopt;
    return explain(ghost);
  }

 private:
  uint64_t lineageOf(ArrayId array) const { return trace_.arrays[array].lineage; }

  /// A preconditioner starts afresh for each use, and then keeps to its own block.
  bool isSolvedLocally(const Ghost& ghost) const {
    const uint32_t inner = ghost.sweep->repetition;
    const Repetition& loop = trace_.repetitions[inner];
    const bool isInnerIteration = inner != 0 && !loop.hasMessages && trace_.repetitions[loop.outer].hasMessages;
    const bool isInPlace = ghost.sweep->isStore() && ghost.sweep->section.array == ghost.cell.array;
    const auto isFilled = [&](const Ghost& other) { return other.cell.array == ghost.cell.array && other.isFresh(); };
    if (isInPlace && loop.hasMessages && std::ranges::none_of(ghosts_.all, isFilled) && isRecurrence(ghost))
      return true;
    return std::ranges::any_of(trace_.arrays[ghost.cell.array].writes,
                               [&](Time time) {
                                 const Event& write = trace_.events[time];
                                 if (!write.section.find(ghost.edgeCell().offset, trace_.axes)) return false;
                                 return isInnerIteration
                                            ? write.repetition == loop.outer
                                            : isInPlace && write.kind == Event::Kind::Constant && write.isRepeated;
                               }) ||
           (isInnerIteration && isRestartedInTwin(ghost, loop));
  }

  /// The other one of two buffers that change places is the one that is started afresh.
  bool isRestartedInTwin(const Ghost& ghost, const Repetition& loop) const {
    const auto isRestarted = [&](ArrayId array) {
      return std::ranges::any_of(trace_.arrays[array].writes,
                                 [&](Time time) { return trace_.events[time].repetition == loop.outer; });
    };
    return isRestarted(ghost.edge.event->section.array) ||
           (ghost.sweep->isStore() && isRestarted(ghost.sweep->section.array));
  }

  /// As in a triangular solve, it reads only cells that it has just written.
  static bool isRecurrence(const Ghost& ghost) {
    const Section& written = ghost.sweep->section;
    return std::ranges::all_of(ghost.sweep->reads, [&](const Read& read) {
      return read.section.array != written.array || (read.section.start - written.start) * ghost.outward >= 0;
    });
  }

  const Ghost* findFresh(const Ghost& like, int64_t outward) const {
    const auto found = std::ranges::find_if(ghosts_.all, [&](const Ghost& other) {
      return other.isFresh() && other.isCentral && other.outward == outward && other.sweep == like.sweep &&
             other.cell.array == like.cell.array;
    });
    return found == ghosts_.all.end() ? nullptr : &*found;
  }

  std::optional<HaloFault> explain(const Ghost& ghost) const {
    const Ghost* beside = findFresh(ghost, ghost.outward);
    if (ghost.isCorner)
      return beside ? std::optional(HaloFault{Kind::NoCorners, &ghost, beside->origin.event}) : std::nullopt;
    if (ghost.origin.isMessage()) {
      const Event* receive = ghost.origin.event;
      // In a pipeline, each rank computes between its receive and its send.
      const auto passesOn = [&](const Event& event) {
        return event.kind == Event::Kind::Send && event.pass == receive->pass && event.peer != receive->peer;
      };
      if (std::any_of(ghost.edge.event, trace_.events.data() + trace_.events.size(), passesOn)) return std::nullopt;
      const bool isInLoop =
          receive->repetition != 0 &&
          (ghost.edge.event->repetition == 0 || isWithin(trace_, ghost.edge.event->repetition, receive->repetition) ||
           isWithin(trace_, receive->repetition, ghost.edge.event->repetition));
      return HaloFault{isInLoop || !ghost.edge.event->isRepeated ? Kind::TooEarly : Kind::Once, &ghost, receive,
                       ghost.origin.arrival->section.array};
    }
    const Cell inward = ghost.cell.plus(-ghost.outward);
    if (const Origin next = originOf(trace_, inward, ghost.read->time); next.isMessage()) {
      const Origin replaced = originOf(trace_, inward, timeOf(trace_, *firstArrival(next, inward)));
      const bool wasOwned = replaced.isOwned() && replaced.event->site == ghost.edge.event->site;
      return HaloFault{wasOwned ? Kind::IntoInterior : Kind::TooNarrow, &ghost, next.event};
    }
    if (beside)
      return ghost.depth > beside->depth ? std::nullopt
                                         : std::optional(HaloFault{Kind::TooShort, &ghost, beside->origin.event});
    if (!ghost.isCentral) return std::nullopt;
    for (ArrayId array = 0; array < trace_.arrays.size(); ++array) {
      if (trace_.arrays[array].size != trace_.arrays[ghost.cell.array].size) continue;
      const Origin other = originOf(trace_, {array, ghost.cell.offset}, trace_.events.size());
      const auto isItsGhost = [&](const Ghost& each) { return lineageOf(each.cell.array) == lineageOf(array); };
      if (other.isMessage() && !other.arrival->section.isVague && !isEverRead({array, ghost.cell.offset}) &&
          std::ranges::none_of(ghosts_.all, isItsGhost))
        return HaloFault{Kind::OtherFilled, &ghost, other.event, array};
    }
    const Ghost* opposite = findFresh(ghost, -ghost.outward);
    return HaloFault{Kind::Missing, &ghost, opposite ? opposite->origin.event : nullptr};
  }

  bool isEverRead(Cell cell) const {
    return std::ranges::any_of(trace_.events, [&](const Event& event) {
      return std::ranges::any_of(event.reads, [&](const Read& read) {
        return read.section.array == cell.array && read.section.find(cell.offset, trace_.axes);
      });
    });
  }

  /// A nonblocking receive is recorded where it is posted, and again at each wait.
  const Event* firstArrival(Origin origin, Cell cell) const {
    for (;;) {
      const Origin earlier = originOf(trace_, cell, timeOf(trace_, *origin.arrival));
      if (!earlier.isMessage() || earlier.event->site != origin.event->site) return origin.arrival;
      origin = earlier;
    }
  }

  /// The owned cell at the other end of the line that the ghost continues.
  std::optional<Cell> farEdgeOf(const Ghost& ghost) const {
    constexpr int64_t slack = 4;
    Cell cell = ghost.edgeCell().plus(-ghost.outward * std::max<int64_t>(ghost.axis->count - slack, 0));
    for (int64_t step = 0; step < 2 * slack; ++step, cell = cell.plus(-ghost.outward)) {
      const Origin next = originOf(trace_, cell.plus(-ghost.outward), ghost.read->time);
      if (!next.isOwned() || next.event->isRepeated != ghost.edge.event->isRepeated) return cell;
    }
    return std::nullopt;
  }

  std::vector<const Event*> sendsOfValueIn(Cell cell, Time time) const {
    const Origin origin = originOf(trace_, cell, time);
    return origin.event ? sendsOf(trace_, origin.cell, timeOf(trace_, *origin.event) + 1, time)
                        : std::vector<const Event*>();
  }

  /// What this rank sends from its far edge is what its ghost receives from a neighbour's.
  std::optional<HaloFault> judgeMessages(const Ghost& ghost) const {
    const Event& receive = *ghost.origin.event;
    const std::optional<Cell> farEdge = farEdgeOf(ghost);
    if (!farEdge || !ghost.origin.isExact || !ghost.edge.isExact || receive.isForced || ghost.depth != 1)
      return std::nullopt;
    const Time time = ghost.read->time;
    const std::vector<const Event*> far = sendsOfValueIn(*farEdge, time), near = sendsOfValueIn(ghost.edgeCell(), time);
    const auto goesBack = [&](const Event* send) { return send->peer == receive.peer && !send->isForced; };
    const auto goesOn = [&](const Event* send) { return send->peer && send->peer != receive.peer && !send->isForced; };
    if (receive.peer && !far.empty() && !near.empty() && std::ranges::all_of(far, goesBack) &&
        std::ranges::all_of(near, goesOn))
      return HaloFault{Kind::Swapped, &ghost, &receive};
    // Blocks that overlap send cells from further in.
    constexpr int64_t deepestOverlap = 8;
    for (int64_t depth = 0; depth < std::min(deepestOverlap, ghost.axis->count); ++depth) {
      if (std::ranges::any_of(sendsOfValueIn(farEdge->plus(ghost.outward * depth), time), std::not_fn(goesBack)))
        return std::nullopt;
    }
    if (!far.empty()) return std::nullopt;
    const Time since = timeOf(trace_, *ghost.edge.event) + 1;
    const auto sent = [&](Cell cell) -> const Event* {
      const std::vector<const Event*> sends = sendsOf(trace_, cell, since, time);
      const auto found = std::ranges::find_if(sends, goesOn);
      return found == sends.end() ? nullptr : *found;
    };
    const Cell farGhost = farEdge->plus(-ghost.outward);
    if (const Event* send = sent(farGhost)) return HaloFault{Kind::GhostsSent, &ghost, send};
    for (const Event& send : std::span(trace_.events).subspan(since, time - since)) {
      const Section& section = send.section;
      if (send.kind != Event::Kind::Send || section.isVague || !goesOn(&send)) continue;
      // The ghost may have been received into again before it was sent.
      if (section.array == farGhost.array && section.find(farGhost.offset, trace_.axes))
        return HaloFault{Kind::GhostsSent, &ghost, &send};
      if (section.array != farEdge->array && trace_.arrays[section.array].size == trace_.arrays[farEdge->array].size &&
          section.find(farEdge->offset, trace_.axes))
        return HaloFault{Kind::OtherSent, &ghost, &send};
      const bool isTwin =
          ghost.origin.arrival != &receive && section.width == receive.section.width && section.steps.degree() == 0;
      if (!isTwin) continue;
      const Origin packed =
          originOf(trace_, {section.array, section.start + ghost.origin.cell.offset - receive.section.start},
                   timeOf(trace_, send));
      if (!packed.event || packed.event->kind == Event::Kind::Constant)
        return HaloFault{Kind::NotPacked, &ghost, &send};
    }
    return std::nullopt;
  }

  const Trace& trace_;
  const Ghosts& ghosts_;
};

std::vector<HaloFault> findHaloFaults(const flow::Facts& facts) {
  const Trace& trace = traceOf(facts);
  const Ghosts& ghosts = ghostsOf(facts);
  std::map<std::pair<uint64_t, int64_t>, std::vector<const Ghost*>> byCell;
  for (const Ghost& ghost : ghosts.all)
    byCell[{trace.arrays[ghost.cell.array].lineage, ghost.cell.offset}].push_back(&ghost);
  std::vector<HaloFault> faults;
  const Judge judge(trace, ghosts);
  for (const auto& [cell, reads] : byCell) {
    if (const std::optional<HaloFault> fault = judge.judge(reads)) faults.push_back(*fault);
  }
  std::ranges::sort(faults, {}, &HaloFault::ghost);
  return faults;
}

}  // namespace

const std::vector<HaloFault>& haloFaultsOf(const flow::Facts& facts) { return facts.derived(findHaloFaults); }

}  // namespace mpils::fields
