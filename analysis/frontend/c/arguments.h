// Clang's command line. It goes straight to the compiler proper: the driver would look for the machine's own GCC.
#pragma once

#include <map>

#include "analysis/frontend/guards.h"
#include "analysis/frontend/request.h"

namespace mpils::frontend {

std::vector<std::string> compilerArguments(const ParseRequest& request, const std::map<Name, Outline>& outlines);

}  // namespace mpils::frontend
