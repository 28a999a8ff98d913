// The trace and its ghosts as text, for `mpils doctor --dump fields`.
#pragma once

#include <string>

#include "analysis/flow/facts.h"

namespace mpils::fields {

std::string dump(const flow::Facts& facts);

}  // namespace mpils::fields
