// Hashes of IR that are the same in every process. None includes a position in a file.
#pragma once

#include "analysis/ir/unit.h"

namespace mpils::ir {

uint64_t hashOf(const Function& function);
uint64_t hashOf(const Global& global);
uint64_t hashOf(const Record& record);

}  // namespace mpils::ir
