// Scaling models, predictions and machines, for people and for scripts.
#pragma once

#include <string>

#include "measure/scaling/prediction.h"

namespace mpils::scaling {

std::string textOf(const Model& model);
std::string textOf(const Machine& machine);
std::string textOf(const Prediction& prediction);
std::string jsonOf(const Prediction& prediction);
/// Time against ranks, as a self-contained SVG image.
std::string plotOf(const Prediction& prediction);

/// "n=4000, steps=100", or "" without parameters.
std::string settingOf(const Point& parameters);

}  // namespace mpils::scaling
