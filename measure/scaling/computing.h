// What a program's basic blocks cost on a machine.
#pragma once

#include <vector>

#include "measure/scaling/model.h"

namespace mpils::scaling {

/// Seconds of one pass with the data in the nearest cache: that of the scarcest unit of the core.
double coreSeconds(const Work& work, const OperationRates& rates);

/// On the busiest rank.
struct Computing {
  std::vector<double> blockSeconds;  ///< In the order of the model's blocks.
  double freshMemorySeconds = 0;

  double seconds() const;
};

Computing computingAt(const Model& model, const Machine& machine, const Slowdown& slowdown, const Point& point);

/// The slowdown that reconciles the model's timings with its own machine.
Slowdown slowdownOf(const Model& model);

}  // namespace mpils::scaling
