#include "analysis/ide/edit_map.h"

#include <algorithm>

namespace mpils::ide {

EditMap::EditMap(std::span<const Edit> edits) {
  for (const Edit& edit : edits)
    changes_.push_back({edit.where, {edit.where.path, 0, static_cast<uint32_t>(edit.text.size())}});
  std::ranges::stable_sort(changes_, {}, &Change::before);
  const Change* previous = nullptr;
  for (Change& change : changes_) {
    const bool follows = previous && previous->before.path == change.before.path;
    change.after.begin =
        follows ? previous->after.end + (change.before.begin - previous->before.end) : change.before.begin;
    change.after.end += change.after.begin;
    previous = &change;
  }
}

std::span<const EditMap::Change> EditMap::changesIn(Name path) const {
  const auto isInFile = [&](const Change& change) { return change.before.path == path; };
  if (!changes_.empty() && isInFile(changes_.front()) && isInFile(changes_.back())) return changes_;
  return std::ranges::equal_range(changes_, path, {}, [](const Change& change) { return change.before.path; });
}

std::optional<uint32_t> EditMap::moved(const Location& before) const {
  const std::span<const Change> changes = changesIn(before.path);
  const auto next =
      std::ranges::partition_point(changes, [&](const Change& each) { return each.before.end <= before.begin; });
  if (next != changes.end() && next->before.contains(before.begin)) return std::nullopt;
  return next == changes.begin() ? before.begin : next[-1].after.end + (before.begin - next[-1].before.end);
}

bool EditMap::isWritten(const Location& after) const {
  const std::span<const Change> changes = changesIn(after.path);
  const auto next =
      std::ranges::partition_point(changes, [&](const Change& each) { return each.after.end <= after.begin; });
  return next != changes.end() && next->after.begin < after.end;
}

bool EditMap::isSameFinding(const Finding& before, const Finding& after) const {
  if (before.rule != after.rule) return false;
  const std::optional<uint32_t> offset = moved(before.location);
  return offset ? before.location.path == after.location.path && offset == after.location.begin
                : isWritten(after.location);
}

}  // namespace mpils::ide
