// How the results of two builds differ, as text for a reviewer.
#pragma once

#include <iosfwd>

#include "tests/compare/results.h"

namespace mpils::compare {

/// These are the exit statuses. CPU time never makes a difference, since it varies from run to run.
enum class Verdict : uint8_t { Same, Different, Failed };

/// Both sides hold the same projects.
Verdict printDifference(std::ostream& out, const Results& before, const Results& after);

}  // namespace mpils::compare
