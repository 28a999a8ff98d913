// The IR says where statements are, but not where the comments, strings and continuation marks between them are.
// Edits must step around those, so each byte of a text is classified.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/base/lexer.h"
#include "analysis/base/location.h"

namespace mpils::edit {

enum class ByteClass : uint8_t {
  Space,
  Newline,
  Code,
  String,
  Comment,
  Directive,  ///< A preprocessor line, or a Fortran comment that instructs the compiler.
  Label,      ///< In the label field of fixed form.
  Margin,     ///< A continuation mark, or the sequence field of fixed form.
};

constexpr size_t fixedFormIndent = 6;
constexpr size_t fixedFormWidth = 72;

/// Whether fixed-form text has code past column 72, rather than sequence numbers.
bool usesWideFixedForm(std::string_view text);

class Scan {
 public:
  /// `text` starts at the start of a line and must outlive the scan.
  Scan(std::string_view text, Language language, bool isWide);

  std::string_view text() const { return text_; }
  ByteClass at(size_t offset) const { return offset < classes_.size() ? classes_[offset] : ByteClass::Newline; }
  bool isCode(size_t offset) const { return at(offset) == ByteClass::Code || at(offset) == ByteClass::String; }
  bool has(ByteClass wanted, size_t begin, size_t end) const;
  bool hasCode(size_t begin, size_t end) const;

  size_t lineStart(size_t offset) const;
  /// Before the terminator.
  size_t lineEnd(size_t offset) const;
  size_t nextLineStart(size_t offset) const;
  /// Just after the last code before `offset`, or 0.
  size_t codeEndBefore(size_t offset) const;
  /// The first code at or after `offset`, or the end of the text.
  size_t codeFrom(size_t offset) const;
  /// The identifier that starts at `offset`, if any.
  std::string_view wordAt(size_t offset) const;
  /// The offsets at which identifiers start, in code and directives.
  std::vector<size_t> words(size_t begin, size_t end) const;

  /// The code on one line. Empty if a directive or a line break within a string is in the way.
  std::optional<std::string> flatten(size_t begin, size_t end) const;
  /// Each comment, with its marks. A fixed-form comment line is given as a `!` comment.
  std::vector<std::string> comments(size_t begin, size_t end) const;

 private:
  void scanC();
  size_t scanFortranLine(size_t begin, bool isWide, char& quote);
  size_t scanFixedMargin(size_t begin, size_t end, char& quote);
  void mark(size_t begin, size_t end, ByteClass value);

  std::string_view text_;
  Language language_;
  std::vector<ByteClass> classes_;
};

}  // namespace mpils::edit
