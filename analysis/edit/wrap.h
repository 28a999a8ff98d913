// Edits are made without regard to width. This last pass continues the lines that they have made too long.
#pragma once

#include <optional>
#include <vector>

#include "analysis/edit/style.h"

namespace mpils::edit {

/// `edits` are in order of position. Empty if they overlap, or a Fortran line can't be made to fit.
std::optional<std::vector<Edit>> fitToColumnLimit(const Scan& scan, const Style& style, const std::vector<Edit>& edits);

}  // namespace mpils::edit
