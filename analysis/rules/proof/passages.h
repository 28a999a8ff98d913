// The stretches of a function in which the IR is not the whole truth.
#pragma once

#include <vector>

#include "analysis/rules/proof/mentions.h"

namespace mpils::rules {

struct UnreadPassage {
  enum class Kind : uint8_t {
    Branch,   ///< Of an #if, so some builds lack it or have other code in its place.
    Macro,    ///< The use of one that builds define differently.
    Threads,  ///< Under OpenMP or OpenACC.
    Handler,  ///< A `try` with its handlers, or a `setjmp`.
    Hidden,   ///< A jump or call that the IR lacks, or a body that the linker may replace.
  };

  Kind kind = Kind::Branch;
  Location extent;  ///< Of a function that another build may replace, it begins before the function.
  Reading reading;
  bool isInactive = false;  ///< A branch of which the IR has no statement.
};

std::vector<UnreadPassage> passagesIn(const ir::Program& program, const Builds& builds, const ir::Function& function);
/// The names in the code that other builds have outside the program's functions.
std::vector<std::string> namesInUnreadFunctions(const ir::Program& program, const Builds& builds);

}  // namespace mpils::rules
