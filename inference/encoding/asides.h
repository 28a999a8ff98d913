// The lines without code between two statements. Comments tell the model what the author meant to do there, and with
// the directives they say on which line of the gap a call belongs.
#pragma once

#include "analysis/edit/scan.h"
#include "inference/encoding/sketch.h"

namespace mpils::inference {

struct GapLines {
  std::vector<size_t> starts;  ///< Of each aside's line, and of the line after the last.
  std::vector<Aside> asides;
};

/// The whole lines that follow the last code before `offset`, up to the next code.
GapLines linesAround(const edit::Scan& scan, size_t offset);

}  // namespace mpils::inference
