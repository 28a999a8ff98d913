// A fix that needs another library breaks the build until the user links it, so only an editor, where a person picks it
// by its title, offers that.
#pragma once

#include "analysis/base/finding.h"

namespace mpils::rules {

/// Whether the fix makes the program's first call of the exchange library.
bool addsExchangeLibrary(const Fix& fix);

}  // namespace mpils::rules
