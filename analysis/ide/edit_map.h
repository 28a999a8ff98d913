// Relates places in the text before some edits to places after them.
#pragma once

#include <optional>
#include <span>
#include "analysis/base/finding.h"

namespace mpils::ide {

class EditMap {
 public:
  /// The edits don't overlap.
  explicit EditMap(std::span<const Edit> edits);

  /// Where the start of `before` went. Empty if it was replaced.
  std::optional<uint32_t> moved(const Location& before) const;
  bool isSamePlace(const Location& before, const Location& after) const {
    return before.path == after.path && moved(before) == after.begin;
  }
  /// Whether `after` overlaps text that the edits wrote.
  bool isWritten(const Location& after) const;
  /// A finding on a call that was rewritten or moved is the one of its rule in the new text.
  bool isSameFinding(const Finding& before, const Finding& after) const;

 private:
  struct Change {
    Location before;
    Location after;
  };

  std::span<const Change> changesIn(Name path) const;

  std::vector<Change> changes_;  ///< In order.
};

}  // namespace mpils::ide
