#include "inference/writing/site.h"

#include "inference/encoding/asides.h"
#include "inference/encoding/placement.h"

namespace mpils::inference {

std::optional<size_t> vacantLine(const edit::Scan& scan, size_t offset) {
  const GapLines lines = linesAround(scan, offset);
  const std::optional<size_t> aside = placeAmong(lines.asides);
  if (!aside) return std::nullopt;
  const size_t start = lines.starts[*aside];
  // The next statement's own line may begin with the end of a comment.
  return scan.at(start - 1) == edit::ByteClass::Newline ? std::optional(start) : std::nullopt;
}

}  // namespace mpils::inference
