// The `-D` and `-U` flags that switch an `#if` branch on.
#pragma once

#include <map>

#include "analysis/edit/directives.h"

namespace mpils::ide {

/// A flag for each macro.
using Switches = std::map<std::string, std::string>;

/// Empty unless the user would set all that it takes, and `flags` don't refuse any of it.
Switches switchesFor(const edit::Conditions& conditions, const std::vector<std::string>& flags);

}  // namespace mpils::ide
