// The parts of the JSON output that `check` and `suggest` share.
#pragma once

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "analysis/base/files.h"

namespace mpils::reports {

nlohmann::json editsToJson(const Files& files, std::span<const Edit> edits);

}  // namespace mpils::reports
