// Fits a model to what the runs of an experiment counted.
#pragma once

#include "measure/scaling/experiment.h"
#include "measure/scaling/model.h"

namespace mpils::scaling {

/// `machine` is the one that the runs were on.
Model modelOf(const Experiment& experiment, const Observations& observations, const Machine& machine);

}  // namespace mpils::scaling
