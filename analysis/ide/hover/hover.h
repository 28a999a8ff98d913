// What mpils says about the variable or MPI call under the cursor.
#pragma once

#include <optional>
#include <string>

#include "analysis/base/hover.h"
#include "analysis/rules/rule.h"

namespace mpils::hover {

/// Nothing where there is nothing to say about MPI, so that the editor's other servers answer.
std::optional<Hover> hoverAt(const rules::Context& context, Name path, uint32_t offset);

}  // namespace mpils::hover
