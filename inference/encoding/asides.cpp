#include "inference/encoding/asides.h"

namespace mpils::inference {
namespace {

using edit::ByteClass;
using edit::Scan;

enum class Directive : uint8_t { None, If, Else, Endif, Other };

bool holdsCode(const Scan& scan, size_t start) {
  const size_t end = scan.lineEnd(start);
  return scan.hasCode(start, end) || scan.has(ByteClass::Label, start, end);
}

std::string_view lineAt(const Scan& scan, size_t start) {
  return scan.text().substr(start, scan.lineEnd(start) - start);
}

Directive directiveAt(const Scan& scan, size_t start) {
  const size_t end = scan.lineEnd(start);
  if (!scan.has(ByteClass::Directive, start, end)) return Directive::None;
  const std::vector<size_t> words = scan.words(start, end);
  const std::string_view word = words.empty() ? "" : scan.wordAt(words.front());
  if (word.starts_with("if")) return Directive::If;
  return word.starts_with("el") ? Directive::Else : word == "endif" ? Directive::Endif : Directive::Other;
}

/// Whether the conditional arm that ends at the line `start` is the one for builds with MPI.
bool endsMpiArm(const Scan& scan, size_t start) {
  for (int depth = 0; start > 0;) {
    start = scan.lineStart(start - 1);
    const Directive directive = directiveAt(scan, start);
    if (depth == 0 && (directive == Directive::If || directive == Directive::Else)) {
      const std::string text = lowerCase(lineAt(scan, start));
      const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
      return has("mpi") && (has("ifndef") || has("!")) == (has("no_mpi") || has("nompi"));
    }
    depth += (directive == Directive::Endif) - (directive == Directive::If);
  }
  return false;
}

AsideKind kindOf(const Scan& scan, size_t start) {
  switch (directiveAt(scan, start)) {
    case Directive::If: return AsideKind::Opening;
    case Directive::Else:
    case Directive::Endif: return endsMpiArm(scan, start) ? AsideKind::MpiClosing : AsideKind::Closing;
    case Directive::Other: return AsideKind::Directive;
    case Directive::None: break;
  }
  const std::string_view text = lineAt(scan, start);
  if (text.find_first_not_of(" \t") == std::string_view::npos) return AsideKind::Blank;
  return std::ranges::count_if(text, isWordCharacter) > 1 ? AsideKind::Comment : AsideKind::Rule;
}

}  // namespace

GapLines linesAround(const Scan& scan, size_t offset) {
  const size_t code = scan.codeEndBefore(offset);
  if (code == 0 || scan.hasCode(code, scan.lineEnd(code - 1))) return {};
  GapLines lines{{scan.nextLineStart(code - 1)}};
  for (size_t start = lines.starts.back(); start < scan.text().size() && !holdsCode(scan, start);) {
    Aside aside{kindOf(scan, start), scan.at(start - 1) == ByteClass::Newline};
    if (aside.kind == AsideKind::Blank && !aside.isClear) aside.kind = AsideKind::Rule;
    if (aside.kind == AsideKind::Comment) addWords(aside.words, "remark", lineAt(scan, start));
    lines.asides.push_back(std::move(aside));
    lines.starts.push_back(start = scan.nextLineStart(start));
  }
  return lines;
}

}  // namespace mpils::inference
