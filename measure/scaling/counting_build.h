// A copy of the program that counts its basic blocks: in LLVM's IR where clang and flang can build it, and with GCC's
// counters otherwise.
#pragma once

#include <string>
#include <vector>

#include "measure/scaling/gimple.h"
#include "measure/scaling/recipe.h"

namespace mpils::scaling {

/// A source that GCC counts.
struct CoveredUnit {
  std::string name;  ///< Of its .gcno and .gcda files, without the extension.
  std::string gcov;
  std::vector<GimpleBlock> blocks;
};

struct CountingProgram {
  std::string folder;
  std::string path;
  std::string counter;  ///< For the user: "clang's LLVM IR".
  std::vector<CoveredUnit> covered;
};

/// Builds in `folder`, which it creates. Throws profile::Error.
CountingProgram buildCountingProgram(const Recipe& recipe, const std::string& folder);

}  // namespace mpils::scaling
