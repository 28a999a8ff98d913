// Serial code without a main program is in no analysis, so the hover on its loops looks at the file by itself.
#pragma once

#include "analysis/ide/hover/hover.h"
#include "analysis/ide/snapshot.h"

namespace mpils::features {

std::optional<Hover> hoverOnUnlinkedLoop(const ide::Snapshot& snapshot, Name path, uint32_t offset);

}  // namespace mpils::features
