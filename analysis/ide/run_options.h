// Turns the settings into the options for one program's runs.
#pragma once

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

ranks::Options runOptionsOf(const Snapshot& snapshot, const ir::Program& program, std::stop_token stop);

}  // namespace mpils::ide
