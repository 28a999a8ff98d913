// What many fixes in a row have changed, as few line edits: for `--diff`, and for an editor's "fix all".
#pragma once

#include <string>
#include <vector>

#include "analysis/base/text.h"

namespace mpils {

/// A shortest list of whole-line edits that turn `before` into `after`.
std::vector<Edit> lineEdits(Name path, const SourceText& before, const SourceText& after);

/// A patch for `patch -p1` or `git apply`. Empty if the texts are equal.
std::string unifiedDiff(const std::string& path, const SourceText& before, const SourceText& after);

}  // namespace mpils
