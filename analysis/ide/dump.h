// What each layer has made of a snapshot's programs, as text. Its form may change at any time.
#pragma once

#include <array>
#include "analysis/ide/snapshot.h"

namespace mpils::ide {

constexpr std::array<std::string_view, 7> dumpedLayers{"ir",   "summaries", "spread",    "slices",
                                                       "runs", "fields",    "detections"};

/// `layer` is one of those.
std::string dump(const Snapshot& snapshot, std::string_view layer);

}  // namespace mpils::ide
