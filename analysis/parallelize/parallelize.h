// From a serial program to an MPI program. Every rank runs the whole program and holds whole arrays; the loops that
// can be proved independent run over one block of rows each, and rows are sent where a later statement reads them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/base/hover.h"
#include "analysis/flow/facts.h"
#include "analysis/parallelize/build.h"

namespace mpils::parallelize {

/// All text is plain, with source text between backticks.
struct Remark {
  Location where;
  std::string text;

  friend bool operator==(const Remark&, const Remark&) = default;
};

struct Outcome {
  std::vector<Edit> edits;            ///< To the one file. Empty if it is refused.
  std::vector<std::string> refusals;  ///< Why.
  std::vector<Remark> loops;          ///< What becomes of each loop, in order of position.
  std::vector<std::string> notes;     ///< What the author must know about the result.
};

/// Converts the program whose `main` is in the build's first file. With `loop`, the offset of a loop's heading, only
/// the loops that share its arrays are distributed, and also where that is likely to gain nothing.
Outcome distribute(const flow::Facts& facts, const Build& build, std::optional<uint32_t> loop = std::nullopt);

/// Whether the program is in C or Fortran and calls no MPI routine.
bool isSerial(const flow::Facts& facts);

/// What "Distribute with MPI" would be about at this line of a serial program.
struct Target {
  bool isProgram = false;
  uint32_t loop = 0;
};
std::optional<Target> targetAt(const flow::Facts& facts, Name path, uint32_t offset);

/// On the keyword of a loop of serial code: whether it can be distributed, and what it would communicate.
std::optional<Hover> hoverAt(const flow::Facts& facts, Name path, uint32_t offset);

}  // namespace mpils::parallelize
