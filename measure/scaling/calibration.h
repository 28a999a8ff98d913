// Measures the machine that mpils runs on, through the user's own MPI.
#pragma once

#include "measure/scaling/machine.h"
#include "measure/scaling/tools.h"

namespace mpils::scaling {

/// One for each core, up to 8, and at least the 2 that a message needs.
int usualCalibrationRanks();

/// Takes about two seconds. Throws profile::Error.
Machine calibrate(const Launcher& launcher, int ranks);

}  // namespace mpils::scaling
