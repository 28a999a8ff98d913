#include "analysis/base/diff.h"

#include <algorithm>

namespace mpils {
namespace {

constexpr int contextLines = 3;

using Lines = std::vector<std::string_view>;

/// Lines [oldBegin, oldEnd) give way to [newBegin, newEnd), counted from 0.
struct Change {
  int oldBegin, oldEnd, newBegin, newEnd;
};

/// With their terminators.
Lines linesOf(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// Myers' algorithm. Row d says how far into the old lines d edits reach on each diagonal from -d to d, in steps of 2.
class Myers {
 public:
  Myers(const Lines& before, const Lines& after) : oldCount_(std::ssize(before)), newCount_(std::ssize(after)) {
    for (int edits = 0;; ++edits) {
      rows_.emplace_back();
      for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
        int x = edits == 0                 ? 0
                : inserts(edits, diagonal) ? reach(edits - 1, diagonal + 1)
                                           : reach(edits - 1, diagonal - 1) + 1;
        while (x < oldCount_ && x - diagonal < newCount_ && before[x] == after[x - diagonal]) ++x;
        rows_.back().push_back(x);
        if (x >= oldCount_ && x - diagonal >= newCount_) return;
      }
    }
  }

  std::vector<Change> changes() const {
    std::vector<Change> result;
    int diagonal = oldCount_ - newCount_;
    for (int edits = std::ssize(rows_) - 1; edits > 0; --edits) {
      const bool isInsertion = inserts(edits, diagonal);
      diagonal += isInsertion ? 1 : -1;
      const int x = reach(edits - 1, diagonal);
      const Change step{x, isInsertion ? x : x + 1, x - diagonal, x - diagonal + (isInsertion ? 1 : 0)};
      if (!result.empty() && result.back().oldBegin == step.oldEnd) {
        result.back().oldBegin = step.oldBegin;
        result.back().newBegin = step.newBegin;
      } else {
        result.push_back(step);
      }
    }
    std::ranges::reverse(result);
    return result;
  }

 private:
  int reach(int edits, int diagonal) const { return rows_[edits][(diagonal + edits) / 2]; }
  bool inserts(int edits, int diagonal) const {
    return diagonal == -edits || (diagonal != edits && reach(edits - 1, diagonal - 1) < reach(edits - 1, diagonal + 1));
  }

  int oldCount_;
  int newCount_;
  std::vector<std::vector<int>> rows_;
};

void append(std::string& patch, char sign, const Lines& lines, int begin, int end) {
  for (int i = begin; i < end; ++i) {
    patch.append(1, sign).append(lines[i]);
    if (!lines[i].ends_with('\n')) patch += "\n\\ No newline at end of file\n";
  }
}

std::string hunkRange(int begin, int end) {
  return std::to_string(begin == end ? begin : begin + 1) + "," + std::to_string(end - begin);
}

void appendHunk(std::string& patch, std::span<const Change> changes, const Lines& before, const Lines& after) {
  const Change& first = changes.front();
  const Change& last = changes.back();
  const int above = std::min(contextLines, first.oldBegin);
  const int below = std::min<int>(contextLines, std::ssize(before) - last.oldEnd);
  patch += "@@ -" + hunkRange(first.oldBegin - above, last.oldEnd + below) + " +" +
           hunkRange(first.newBegin - above, last.newEnd + below) + " @@\n";
  int shown = first.oldBegin - above;
  for (const Change& change : changes) {
    append(patch, ' ', before, shown, change.oldBegin);
    append(patch, '-', before, change.oldBegin, change.oldEnd);
    append(patch, '+', after, change.newBegin, change.newEnd);
    shown = change.oldEnd;
  }
  append(patch, ' ', before, shown, shown + below);
}

}  // namespace

std::vector<Edit> lineEdits(Name path, const SourceText& before, const SourceText& after) {
  std::vector<Edit> edits;
  for (const Change& change : Myers(linesOf(before.bytes()), linesOf(after.bytes())).changes()) {
    edits.push_back(
        {{path, before.lineStart(change.oldBegin + 1), before.lineStart(change.oldEnd + 1)},
         std::string(after.slice(after.lineStart(change.newBegin + 1), after.lineStart(change.newEnd + 1)))});
  }
  return edits;
}

std::string unifiedDiff(const std::string& path, const SourceText& before, const SourceText& after) {
  // To `patch`, a lone CR ends no line.
  const Lines oldLines = linesOf(before.saved());
  const Lines newLines = linesOf(after.saved());
  const std::vector<Change> changes = Myers(oldLines, newLines).changes();
  if (changes.empty()) return {};
  // A tab tells `patch` where a name with spaces ends.
  const std::string name =
      (path.starts_with('/') ? path : "/" + path) + (path.find(' ') == std::string::npos ? "\n" : "\t\n");
  std::string patch = "--- a" + name + "+++ b" + name;
  for (size_t begin = 0, end = 1; begin < changes.size(); begin = end++) {
    while (end < changes.size() && changes[end].oldBegin - changes[end - 1].oldEnd <= 2 * contextLines) ++end;
    appendHunk(patch, std::span(changes).subspan(begin, end - begin), oldLines, newLines);
  }
  return patch;
}

}  // namespace mpils
