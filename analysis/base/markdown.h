// Puts users' text into Markdown so that it stays text.
#pragma once

#include <string>
#include <string_view>

namespace mpils::markdown {

/// For running text and table cells.
std::string escape(std::string_view text);
/// A code span on one line, shortened if it is long. It may stand in a table cell if `inTable` is set.
std::string code(std::string_view text, bool inTable = false);

}  // namespace mpils::markdown
