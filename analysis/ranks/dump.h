// Prints what ranks run, and what came of it, for tests to compare and people to read.
#pragma once

#include <string>
#include "analysis/flow/facts.h"
#include "analysis/ranks/report.h"

namespace mpils::ranks {

std::string dumpSlices(const flow::Facts& facts);
std::string dump(const ir::Program& program, const Report& report);

}  // namespace mpils::ranks
