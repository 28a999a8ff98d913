// Why a run could not judge something, in words that name what it lacked and what the user can do.
#pragma once

#include <string>

#include "analysis/ranks/machine/host.h"

namespace mpils::ranks {

/// "line 40 of halo.c: " and `reason`, in which `{}` stands for the site's text, or for a call its callee's name.
std::string reasonAt(const SlicedProgram& program, ir::Site site, std::string_view reason);
/// To follow a reason.
std::string remedyFor(const SlicedProgram& program, Lack lack);

}  // namespace mpils::ranks
