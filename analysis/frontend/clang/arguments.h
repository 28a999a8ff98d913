// Clang's command line. It goes straight to the compiler proper: the driver would look for the machine's own GCC.
#pragma once

#include <map>

#include "analysis/frontend/request.h"
#include "analysis/project/guards.h"

namespace mpils::frontend {

std::vector<std::string> compilerArguments(const ParseRequest& request,
                                           const std::map<Name, project::Outline>& outlines);

}  // namespace mpils::frontend
