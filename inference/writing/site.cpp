#include "inference/writing/site.h"

#include <algorithm>

namespace mpils::inference {
namespace {

using rewrite::ByteClass;
using rewrite::Scan;

enum class LineKind : uint8_t { Blank, Comment, If, Else, Endif, OtherDirective, Code };

LineKind kindOf(const Scan& scan, size_t start) {
  const size_t end = scan.lineEnd(start);
  if (scan.hasCode(start, end) || scan.has(ByteClass::Label, start, end)) return LineKind::Code;
  const std::vector<size_t> words = scan.words(start, end);
  if (scan.has(ByteClass::Directive, start, end)) {
    const std::string_view word = words.empty() ? "" : scan.wordAt(words.front());
    if (word.starts_with("if")) return LineKind::If;
    return word.starts_with("el") ? LineKind::Else : word == "endif" ? LineKind::Endif : LineKind::OtherDirective;
  }
  // A rule of dashes or a lone comment mark only separates.
  const std::string_view text = scan.text().substr(start, end - start);
  const auto letters = std::ranges::count_if(text, rewrite::isWordCharacter);
  return letters > 1 ? LineKind::Comment : LineKind::Blank;
}

/// Whether the conditional arm that ends at the line `start` is the one for builds with MPI.
bool endsMpiArm(const Scan& scan, size_t start) {
  for (int depth = 0; start > 0;) {
    start = scan.lineStart(start - 1);
    const LineKind kind = kindOf(scan, start);
    if (depth == 0 && (kind == LineKind::If || kind == LineKind::Else)) {
      const std::string text = rewrite::lowerCase(scan.text().substr(start, scan.lineEnd(start) - start));
      const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
      return has("mpi") && (has("ifndef") || has("!")) == (has("no_mpi") || has("nompi"));
    }
    depth += (kind == LineKind::Endif) - (kind == LineKind::If);
  }
  return false;
}

/// False within a comment or a directive of several lines.
bool isClear(const Scan& scan, size_t start) { return start == 0 || scan.at(start - 1) == ByteClass::Newline; }

}  // namespace

std::optional<size_t> vacantLine(const Scan& scan, size_t offset) {
  const size_t code = scan.codeEndBefore(offset);
  if (code == 0) return std::nullopt;
  std::optional<size_t> underComment;
  LineKind previous = LineKind::Code, lastDirective = LineKind::Code;
  for (size_t start = scan.nextLineStart(code - 1); start < scan.text().size(); start = scan.nextLineStart(start)) {
    const LineKind kind = kindOf(scan, start);
    if (kind == LineKind::OtherDirective) return std::nullopt;
    if (kind == LineKind::Code) break;
    if ((kind == LineKind::Else || kind == LineKind::Endif) && isClear(scan, start) && endsMpiArm(scan, start)) {
      return lastDirective == LineKind::If || !underComment ? start : underComment;
    }
    if (kind >= LineKind::If) {
      lastDirective = kind;
      underComment.reset();
    }
    const bool isEmpty = scan.text().find_first_not_of(" \t", start) >= scan.lineEnd(start);
    if (isEmpty && previous == LineKind::Comment && isClear(scan, start)) underComment = start;
    if (isEmpty || kind != LineKind::Blank) previous = kind;
  }
  return underComment;
}

}  // namespace mpils::inference
