// The last step of every fixer.
#pragma once

#include "analysis/base/finding.h"
#include "analysis/edit/editor.h"

namespace mpils::rules {

/// Adds the editor's changes to `fixes`, unless one of them could not be made or the same edits are already there.
inline void offer(std::vector<Fix>& fixes, edit::Editor& editor, std::string title, bool safe) {
  auto edits = editor.finish();
  if (!edits || edits->empty()) return;
  for (const Fix& fix : fixes) {
    if (fix.edits == *edits) return;
  }
  fixes.push_back({std::move(title), safe, std::move(*edits)});
}

}  // namespace mpils::rules
