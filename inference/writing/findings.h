// The model's suspicions as findings, with the rules that they are reported under.
#pragma once

#include "analysis/base/finding.h"
#include "inference/writing/writer.h"

namespace mpils::inference {

/// Each uses up `writer`.
Finding findingFor(const Proposal& proposal, Writer writer);
Finding findingFor(const Dispute& dispute, const AnchoredSketch& function, Writer writer);

/// "MPI_Bcast(&n, 1, MPI_INT, 0, comm)".
std::string callText(mpi::RoutineId routine, const std::vector<std::string>& arguments);

}  // namespace mpils::inference
