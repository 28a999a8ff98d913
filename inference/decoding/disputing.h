// Verdicts on existing calls. An argument is disputed only if the network, asked for it afresh, would write another.
#pragma once

#include "inference/decoding/messages.h"
#include "inference/network/ensemble.h"

namespace mpils::inference {

/// `survey` has a row for each step.
std::vector<Dispute> disputeCalls(Ensemble& ensemble, const Sketch& sketch, const Reading& survey, float least);

}  // namespace mpils::inference
