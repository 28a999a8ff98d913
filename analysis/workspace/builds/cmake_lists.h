// Reads the definitions in CMakeLists.txt files as text, with every option at its default.
#pragma once

#include <span>

#include "analysis/workspace/builds/options.h"

namespace mpils::workspace {

/// `texts` go from the outermost folder inwards. A branch whose condition needs more than the files' own variables is
/// skipped, as are loops, functions and macros. A target's definitions count only if its file has no other target.
CompilerOptions optionsOfCMakeLists(std::span<const std::string> texts);

}  // namespace mpils::workspace
