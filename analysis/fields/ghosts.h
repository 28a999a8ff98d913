// The ghost cells of a rank's fields, as its stencils read them.
//
// A stencil reads cells of one array that lie a few strides apart. Where one of them holds the rank's own data and
// another doesn't, that other one is a ghost. It is fresh if a message filled it after the edge beside it was computed.
#pragma once

#include "analysis/fields/history.h"

namespace mpils::fields {

struct Ghost {
  const Event* sweep = nullptr;
  const Read* read = nullptr;
  Cell cell;
  Origin origin;
  int64_t outward = 0;  ///< The stride that leads away from the owned cells.
  int64_t depth = 1;    ///< In strides from the edge.
  Origin edge;
  const Axis* axis = nullptr;
  /// At the end of an edge, or diagonal to a corner of the block. Then the members above describe a ghost beside it.
  bool isCorner = false;
  bool isCentral = false;  ///< At the middle of its edge.

  bool isFresh() const { return origin.isMessage() && origin.event > edge.event; }
  Cell edgeCell() const { return cell.plus(-outward * depth); }
};

struct Ghosts {
  std::vector<Ghost> all;  ///< In order of time.

  /// Whether the ranks divide what that stride runs along.
  bool isDivided(const Axis& axis, int64_t stride) const;
};

Ghosts ghostsIn(const Trace& trace);
/// Worked out once, for traceOf(facts).
const Ghosts& ghostsOf(const flow::Facts& facts);

}  // namespace mpils::fields
