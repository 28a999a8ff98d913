// A gap between two statements may span many lines. Its comments and directives say on which one a call belongs.
#pragma once

#include <optional>

#include "analysis/edit/scan.h"

namespace mpils::inference {

/// The start of the best line for a new statement among the lines without code around `offset`, if one stands out.
std::optional<size_t> vacantLine(const edit::Scan& scan, size_t offset);

}  // namespace mpils::inference
