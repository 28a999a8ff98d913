// A file's bytes as saved or typed, with the line table that turns offsets into positions. In a file whose lines end in
// a lone CR, each reads as LF: offsets stay as they are, and no other code has to know of that form.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/base/location.h"

namespace mpils {

/// Counted from 1; the column in Unicode characters.
struct LineColumn {
  uint32_t line = 1;
  uint32_t column = 1;
};

class SourceText {
 public:
  explicit SourceText(std::string bytes);

  const std::string& bytes() const { return bytes_; }
  const std::string& saved() const { return saved_.empty() ? bytes_ : saved_; }
  /// New text for this file, with the line ends that it is saved with.
  std::string withSavedLineEnds(std::string_view inserted) const;
  /// What to save for `edited`, a later version of bytes().
  std::string savedFormOf(std::string_view edited) const;
  std::string_view slice(uint32_t begin, uint32_t end) const;

  uint32_t lineCount() const { return lineStarts_.size(); }
  uint32_t lineOf(uint32_t offset) const;
  /// A line past the last one starts at the end of the text.
  uint32_t lineStart(uint32_t line) const;
  /// The line without its terminator.
  std::string_view line(uint32_t line) const;
  /// A byte that isn't valid UTF-8 counts as one character, as in Latin-1. A byte order mark counts as none.
  LineColumn position(uint32_t offset) const;
  /// The terminator of the first line.
  std::string_view lineEnding() const;

 private:
  std::string bytes_;
  std::string saved_;  ///< Empty unless it differs.
  std::vector<uint32_t> lineStarts_;
};

/// Applies the edits of one file. Insertions at one offset keep their order. Empty if edits overlap or overrun.
std::optional<std::string> applyEdits(std::string_view text, std::span<const Edit> edits);

}  // namespace mpils
