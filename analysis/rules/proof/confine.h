// A call that only some builds have may be mended or improved only in those builds.
#pragma once

#include "analysis/base/finding.h"
#include "analysis/ir/program.h"

namespace mpils::rules {

enum class Confinement : uint8_t {
  Exact,   ///< The builds that have the call get all of the fix, and the others none of it.
  Uneven,  ///< Some builds get a part of it, and still compile.
  Broken,
};

/// Gives the lines that the fix inserts outside the #if of `call` an #if of their own.
Confinement confine(const ir::Program& program, const ir::Site& call, Fix& fix);

}  // namespace mpils::rules
