// Where the value in one cell came from, and where it went, by way of any number of copies.
#pragma once

#include "analysis/fields/trace.h"

namespace mpils::fields {

struct Cell {
  ArrayId array = 0;
  int64_t offset = 0;

  Cell plus(int64_t bytes) const { return {array, offset + bytes}; }
  friend auto operator<=>(const Cell&, const Cell&) = default;
};

struct Origin {
  const Event* event = nullptr;    ///< That made or received the value. Null if nothing has set it.
  const Event* arrival = nullptr;  ///< That put it into the cell asked about: `event`, or the last Copy.
  Cell cell;                       ///< Where `event` put it.
  bool isExact = true;             ///< No section on the way was vague.

  bool isMessage() const { return event && event->kind == Event::Kind::Receive; }
  /// Whether it is this rank's own data.
  bool isOwned() const { return event && !isMessage() && event->kind != Event::Kind::Constant; }
};

inline Time timeOf(const Trace& trace, const Event& event) { return &event - trace.events.data(); }

Origin originOf(const Trace& trace, Cell cell, Time before);
/// The sends before `until` that carry what the cell holds at `from`, or something computed from it.
std::vector<const Event*> sendsOf(const Trace& trace, Cell cell, Time from, Time until);

/// The first, the middle and the last value of each axis of the reads, in all combinations.
std::vector<Point> samplesOf(const Trace& trace, const ir::Poly& steps);
Point middleOf(const Trace& trace, const ir::Poly& steps);

/// Where `event` stands in the function that it shares with `other`: the call of its wrapper, or the event itself.
ir::Site siteBeside(const Trace& trace, const Event& event, const Event& other);
/// Whether `inner` is `outer` or runs in it.
bool isWithin(const Trace& trace, uint32_t inner, uint32_t outer);

}  // namespace mpils::fields
