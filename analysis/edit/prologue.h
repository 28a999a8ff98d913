// Where new lines go at the head of a file.
#pragma once

#include "analysis/edit/scan.h"

namespace mpils::edit {

/// That of the first line.
std::string_view lineEndingOf(const Scan& scan);
/// After a byte order mark.
size_t topOfFile(const Scan& scan);
/// In C: before any code, after the directives that bring in headers, and outside their conditions.
size_t afterIncludes(const Scan& scan);

}  // namespace mpils::edit
