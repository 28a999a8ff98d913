// Reads the variables of a makefile as text. No function is called and no recipe is run.
#pragma once

#include <functional>
#include <string_view>

#include "analysis/workspace/builds/options.h"

namespace mpils::workspace {

/// Yields the text of an included makefile, or nothing.
using ReadIncluded = std::function<std::string(const std::string& name)>;

/// Of the customary variables, such as CFLAGS. A conditional that only a function could settle is skipped whole.
CompilerOptions optionsOfMakefile(std::string_view text, const ReadIncluded& readIncluded);

}  // namespace mpils::workspace
