// The two kinds of hover.
#pragma once

#include <string>

#include "analysis/rules/rule.h"

namespace mpils::hover {

/// Empty if the variable has nothing to do with MPI.
std::string describeVariable(const rules::Context& context, ir::Site place);
std::string describeCall(const rules::Context& context, ir::Site call);

/// "line 40" or "line 40 of halo.c", escaped.
std::string lineOf(const rules::Context& context, ir::Site site, ir::Site reader);

}  // namespace mpils::hover
