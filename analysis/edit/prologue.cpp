#include "analysis/edit/prologue.h"

namespace mpils::edit {

std::string_view lineEndingOf(const Scan& scan) {
  return scan.text().substr(scan.lineEnd(0)).starts_with('\r') ? "\r\n" : "\n";
}

size_t topOfFile(const Scan& scan) { return scan.text().starts_with("\xEF\xBB\xBF") ? 3 : 0; }

size_t afterIncludes(const Scan& scan) {
  size_t place = topOfFile(scan);
  // After a byte order mark, the scan takes a directive for code.
  const size_t firstCode =
      scan.codeFrom(scan.text().substr(place).starts_with('#') ? scan.nextLineStart(place) : place);
  int depth = 0;
  bool isPending = false;
  for (size_t line = 0; line < firstCode; line = scan.nextLineStart(line)) {
    const std::vector<size_t> words = scan.words(line, scan.lineEnd(line));
    if (!words.empty() && scan.at(words[0]) == ByteClass::Directive) {
      const std::string_view word = scan.wordAt(words[0]);
      depth += word.starts_with("if") ? 1 : word == "endif" ? -1 : 0;
      isPending |= word == "include";
    }
    if (!isPending || depth != 0 || scan.at(scan.nextLineStart(line) - 1) != ByteClass::Newline) continue;
    place = scan.nextLineStart(line);
    isPending = false;
  }
  return place;
}

}  // namespace mpils::edit
