// A run knows no positions and no text, so its messages refer to sites. Lines and quotes are put in when it is
// published for a program, which may be a later version than the one that was run.
#pragma once

#include <string>

#include "analysis/ranks/slice/sliced_program.h"

namespace mpils::ranks {

/// Becomes "line 40", or "line 40 of halo.c" if `reader` is empty or in another file.
std::string lineReference(ir::Site place, ir::Site reader = {});
/// Becomes the site's text in backticks.
std::string quoteReference(ir::Site site);
/// As that, but becomes `fallback` in backticks if the text is long.
std::string shortQuoteReference(ir::Site site, std::string_view fallback);

std::string resolveReferences(const SlicedProgram& program, std::string_view text);
/// The site in the original program.
ir::Site originOf(const SlicedProgram& program, ir::Site site);

}  // namespace mpils::ranks
