// What is wrong with the exchange of ghost cells. A ghost that is fresh at any of its reads is taken to be stale at the
// others on purpose, as in a deep halo or in block Jacobi.
#pragma once

#include "analysis/fields/ghosts.h"

namespace mpils::fields {

struct HaloFault {
  /// A later one may be the cause of an earlier one.
  enum class Kind : uint8_t {
    Missing,       ///< `culprit`, if any, fills the ghosts on the other side.
    Once,          ///< `culprit` fills it before the loop that changes the field.
    TooEarly,      ///< `culprit` fills it in that loop, before the change: it is given the wrong array or time level.
    OtherFilled,   ///< `culprit` fills that of another array, which no stencil reads.
    TooNarrow,     ///< `culprit` fills the layers further in.
    TooShort,      ///< `culprit` fills the middle of the edge.
    NoCorners,     ///< `culprit` fills the edge beside it.
    Swapped,       ///< `culprit` fills it from the rank on the other side.
    NotPacked,     ///< `culprit` sends a buffer whose place for the edge nothing has filled.
    GhostsSent,    ///< `culprit` sends ghosts in place of the edge.
    OtherSent,     ///< `culprit` sends the edge of another array.
    IntoInterior,  ///< `culprit` lands on owned cells.
  };

  Kind kind = Kind::Missing;
  const Ghost* ghost = nullptr;
  const Event* culprit = nullptr;
  ArrayId filled = 0;  ///< Where the data of a TooEarly or OtherFilled goes.
};

/// The first for each ghost cell, of traceOf(facts).
const std::vector<HaloFault>& haloFaultsOf(const flow::Facts& facts);

}  // namespace mpils::fields
