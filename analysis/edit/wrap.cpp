#include "analysis/edit/wrap.h"

#include <algorithm>
#include <span>

namespace mpils::edit {
namespace {

constexpr size_t freeFormWidth = 132;

/// Columns that the line takes, without a trailing comment.
size_t widthOf(const Scan& line, const Style& style) {
  size_t end = line.text().size();
  while (end > 0 && !line.isCode(end - 1) && line.at(end - 1) != ByteClass::Margin) --end;
  const bool startsWithTab = style.language == Language::FortranFixed && line.text().starts_with('\t');
  return end == 0 ? 0 : end + (startsWithTab ? fixedFormIndent - 1 : 0);
}

/// Where to cut so that at most `room` bytes stay: after the outermost late comma, else at a blank or an operator.
size_t cutPoint(const Scan& line, size_t room) {
  const std::string_view text = line.text();
  const size_t first = line.codeFrom(0);
  size_t comma = 0, blank = 0, symbol = 0;
  int depth = 0, commaDepth = 0;
  for (size_t at = first + 1; at < room && line.hasCode(at + 1, text.size()); ++at) {
    if (line.at(at) == ByteClass::Space) blank = at;
    if (line.at(at) != ByteClass::Code) continue;
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
    if (text[at] == '(' && text[at + 1] != '/') symbol = at + 1;
    if (text[at] == ',' && (comma == 0 || depth <= commaDepth)) {
      comma = at + 1;
      commaDepth = depth;
    }
  }
  return comma != 0 ? comma : blank != 0 ? blank : symbol;
}

/// Under the first argument of the call that is open at `cut`, unless that leaves little room.
std::string continuationIndent(const Scan& line, size_t cut, const Style& style, size_t limit) {
  std::string indent = indentationAt(line, 0, style.language);
  std::vector<size_t> open;
  for (size_t at = 0; at < cut; ++at) {
    if (line.at(at) != ByteClass::Code) continue;
    if (line.text()[at] == '(') open.push_back(line.codeFrom(at + 1));
    if (line.text()[at] == ')' && !open.empty()) open.pop_back();
  }
  constexpr size_t leastRoom = 34, hangingIndent = 4;
  if (!open.empty()) {
    const bool isAligned = open.front() + leastRoom <= limit && open.front() > indent.size() && open.front() < cut;
    indent.resize(isAligned ? open.front() : indent.size() + hangingIndent, ' ');
  }
  if (style.language == Language::FortranFixed) {
    indent.assign(std::max(indent.size(), fixedFormIndent + 1), ' ');
    indent[fixedFormIndent - 1] = style.continuationMark;
  }
  return indent;
}

std::optional<std::string> wrapLine(std::string text, const Style& style, size_t limit) {
  const std::string mark = style.language == Language::FortranFree ? " &" : "";
  const size_t hardLimit = style.language == Language::FortranFixed  ? limit
                           : style.language == Language::FortranFree ? std::max(limit, freeFormWidth)
                                                                     : std::string::npos;
  std::string wrapped;
  while (true) {
    const Scan line(text, style.language, true);
    const size_t width = widthOf(line, style);
    if (width <= limit || line.has(ByteClass::Directive, 0, text.size())) return wrapped + text;
    const size_t tabRoom = text.starts_with('\t') ? fixedFormIndent : 0;
    const size_t cut = cutPoint(line, limit - mark.size() - tabRoom);
    const size_t restStart = text.find_first_not_of(' ', cut);
    std::string rest = continuationIndent(line, cut, style, limit) + text.substr(restStart);
    if (cut == 0 || rest.size() >= text.size())
      return width <= hardLimit ? std::optional(wrapped + text) : std::nullopt;
    wrapped += text.substr(0, text.find_last_not_of(' ', cut - 1) + 1) + mark + style.lineEnding;
    text = std::move(rest);
  }
}

std::optional<std::string> wrapLines(const std::string& text, const Style& style, size_t limit) {
  const Scan whole(text, style.language, true);
  std::string wrapped;
  for (size_t begin = 0; begin < text.size(); begin = whole.nextLineStart(begin)) {
    const size_t end = whole.lineEnd(begin);
    const std::string line = text.substr(begin, end - begin);
    const bool isInComment = begin > 0 && whole.at(begin - 1) == ByteClass::Comment;
    const auto fitted = isInComment ? line : wrapLine(line, style, limit);
    if (!fitted) return std::nullopt;
    wrapped += *fitted + text.substr(end, whole.nextLineStart(begin) - end);
  }
  return wrapped;
}

/// Whole lines, with the edits that touch them.
struct Cluster {
  size_t begin = 0;
  size_t end = 0;
  std::vector<Edit> edits;
};

std::vector<Cluster> clustersOf(const Scan& scan, const std::vector<Edit>& edits) {
  std::vector<Cluster> clusters;
  for (const Edit& edit : edits) {
    const size_t begin = scan.lineStart(edit.where.begin);
    const bool endsLine = scan.lineStart(edit.where.end) == edit.where.end &&
                          (edit.text.empty() ? begin == edit.where.begin : edit.text.back() == '\n');
    const size_t end = endsLine ? edit.where.end : scan.nextLineStart(edit.where.end);
    if (clusters.empty() || begin >= clusters.back().end) clusters.push_back({begin, end, {}});
    clusters.back().end = std::max(clusters.back().end, end);
    clusters.back().edits.push_back(edit);
  }
  return clusters;
}

/// A sequence field would shift into the statement field as its line changes, so it is left out.
std::string editedText(const Scan& scan, const Style& style, const Cluster& cluster, bool& droppedField) {
  std::string text;
  const auto keep = [&](size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) {
      const bool isField = style.language == Language::FortranFixed && scan.at(at) == ByteClass::Margin &&
                           at >= scan.lineStart(at) + fixedFormWidth;
      if (isField) text.erase(text.find_last_not_of(' ') + 1);
      if (!isField) text += scan.text()[at];
      droppedField |= isField;
    }
  };
  size_t from = cluster.begin;
  for (const Edit& edit : cluster.edits) {
    keep(from, edit.where.begin);
    text += edit.text;
    from = edit.where.end;
  }
  keep(from, cluster.end);
  return text;
}

/// A line that the author left longer than the limit may stay as long.
size_t limitFor(const Scan& scan, const Style& style, const Cluster& cluster) {
  size_t limit = style.columnLimit;
  for (size_t begin = cluster.begin; begin < cluster.end; begin = scan.nextLineStart(begin))
    limit = std::max(limit, std::max(scan.codeEndBefore(scan.lineEnd(begin)), begin) - begin);
  return limit;
}

}  // namespace

std::optional<std::vector<Edit>> fitToColumnLimit(const Scan& scan, const Style& style,
                                                  const std::vector<Edit>& edits) {
  for (size_t index = 1; index < edits.size(); ++index) {
    if (edits[index].where.begin < edits[index - 1].where.end) return std::nullopt;
  }
  std::vector<Edit> fitted;
  for (const Cluster& cluster : clustersOf(scan, edits)) {
    bool droppedField = false;
    const std::string text = editedText(scan, style, cluster, droppedField);
    const auto wrapped = wrapLines(text, style, limitFor(scan, style, cluster));
    if (!wrapped) return std::nullopt;
    if (*wrapped == text && !droppedField) {
      fitted.insert(fitted.end(), cluster.edits.begin(), cluster.edits.end());
    } else {
      const Location where{edits.front().where.path, uint32_t(cluster.begin), uint32_t(cluster.end)};
      fitted.push_back({where, *wrapped});
    }
  }
  return fitted;
}

}  // namespace mpils::edit
