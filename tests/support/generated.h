// Correct MPI programs of any length, for tests and benchmarks of what grows with a program.
#pragma once

#include <string>
#include <vector>

#include "analysis/base/location.h"
#include "tests/support/scratch.h"

namespace mpils::test {

/// The tag of one receive in the middle of the program. No other text spells this number.
constexpr std::string_view markedTag = "0x2a";
constexpr std::string_view markedFortranTag = "6 * 7";

/// One file of `steps` functions, each of which passes a value round a ring, makes a sweep of `statements`
/// assignments and sums the result. A step has about `statements` + 12 lines.
std::string ringProgram(Language language, int steps, int statements);
/// The same in C, with each step in a file of its own.
std::vector<SourceFile> ringProject(int steps, int statements);

}  // namespace mpils::test
