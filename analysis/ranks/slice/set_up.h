// What a program's set-up code stores in its variables, found without running it.
#pragma once

#include <array>

#include "analysis/flow/origins.h"

namespace mpils::ranks {

/// The value on each of two ranks.
using Content = std::optional<std::array<int64_t, 2>>;

/// Known if all that is stored there is the rank, the number of ranks, or one formula of those.
Content contentOf(const flow::Facts& facts, const flow::Holder& holder);
/// The variables behind a test that have a default which an option or an input file may overwrite.
std::vector<flow::Holder> optionsBehind(const flow::Facts& facts, ir::Site test);

}  // namespace mpils::ranks
