// The frame of a self-contained report page: no script, no request, light and dark.
#pragma once

#include <string>
#include <string_view>

namespace mpils::profile {

/// For text and quoted attributes, in HTML and SVG.
std::string escapeHtml(std::string_view text);

/// `title` is plain text and `body` is HTML. The style sheet knows h1, h2, p, table, svg text, the classes `note`,
/// `number` and `quiet`, and the colours var(--ink), --quiet, --line, --compute and --mpi.
std::string htmlPage(std::string_view title, std::string_view body);

/// Whether htmlPage wrote it, so that it may be replaced.
bool isOurPage(std::string_view html);

}  // namespace mpils::profile
