// Puts what runs have shown in terms of the program as it is written.
#pragma once

#include "analysis/ranks/runner.h"

namespace mpils::ranks {

/// `report` has faults and texts in terms of slices. `runs` are those that were made, in order.
Fault publish(const SlicedProgram& program, Fault fault);
Report publish(const SlicedProgram& program, Report report, std::span<const std::shared_ptr<const Run>> runs);

}  // namespace mpils::ranks
