#include "analysis/ide/suppression.h"

#include <algorithm>

#include "analysis/base/finding_names.h"

namespace mpils::ide {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view marker = "mpils:";
constexpr std::string_view opening = "ignore[";
/// A finding on a whole loop is not silenced by a comment deep inside it.
constexpr uint32_t maxCoveredLines = 12;

bool startsComment(std::string_view beforeMarker) {
  if (beforeMarker.starts_with("c ") || beforeMarker.starts_with("C ")) beforeMarker.remove_prefix(1);
  return beforeMarker.find_first_not_of(" \t/*!") == npos;
}

}  // namespace

bool Suppression::covers(const Finding& finding, const SourceText& text) const {
  const uint32_t first = text.lineOf(finding.location.begin);
  const uint32_t last = text.lineOf(std::max(finding.location.end, finding.location.begin + 1) - 1);
  return (name == nameOf(finding.rule) || name == nameOf(finding.family)) && first <= line &&
         line <= std::min(last, first + maxCoveredLines);
}

std::vector<Suppression> suppressionsIn(const SourceText& text) {
  std::vector<Suppression> suppressions;
  const std::string_view bytes = text.bytes();
  for (size_t at = bytes.find(marker); at != npos; at = bytes.find(marker, at + 1)) {
    size_t begin = std::min(bytes.find_first_not_of(' ', at + marker.size()), bytes.size());
    if (!bytes.substr(begin).starts_with(opening)) continue;
    const size_t close = bytes.find_first_of("]\n", begin);
    if (close == npos || bytes[close] != ']') continue;
    const uint32_t line = text.lineOf(at);
    const uint32_t silenced = startsComment(text.slice(text.lineStart(line), at)) ? line + 1 : line;
    for (begin += opening.size(); (begin = bytes.find_first_not_of(" ,", begin)) < close;) {
      const size_t end = bytes.find_first_of(" ,]", begin);
      suppressions.push_back({silenced, std::string(bytes.substr(begin, end - begin)), static_cast<uint32_t>(begin)});
      begin = end;
    }
  }
  return suppressions;
}

std::optional<Edit> suppressionFor(const Finding& finding, const SourceText& text, Language language) {
  const uint32_t line = text.lineOf(finding.location.begin);
  // A line break would cut a macro's definition short.
  if (line > 1 && text.line(line - 1).ends_with('\\')) return std::nullopt;
  const std::string_view code = text.line(line);
  std::string comment(language == Language::FortranFixed ? "" : code.substr(0, code.find_first_not_of(" \t")));
  const std::string body = std::string(marker) + " " + std::string(opening) + nameOf(finding.rule) + "]";
  comment += isFortran(language) ? "! " + body : language == Language::C ? "/* " + body + " */" : "// " + body;
  const uint32_t start = text.lineStart(line);
  return Edit{{finding.location.path, start, start}, comment.append(text.lineEnding())};
}

}  // namespace mpils::ide
