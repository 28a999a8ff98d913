#include "analysis/base/text.h"

#include <algorithm>
#include <bit>

#include "analysis/base/change.h"

namespace mpils {
namespace {

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

size_t firstCharacterLength(std::string_view text) {
  const auto length = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(text.front())));
  if (length < 2 || length > 4 || length > text.size()) return 1;
  const auto continues = [](char byte) { return (byte & 0xC0) == 0x80; };
  return std::ranges::all_of(text.substr(1, length - 1), continues) ? length : 1;
}

/// A few of them in a file with other line ends are no line ends, and may be part of a string.
bool hasMostlyLoneCrs(std::string_view text) {
  ptrdiff_t count = 0;
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
    count += text.substr(at + 1, 1) == "\n" ? 0 : 1;
  return count > 0 && count > std::ranges::count(text, '\n');
}

}  // namespace

SourceText::SourceText(std::string bytes) : bytes_(std::move(bytes)), lineStarts_{0} {
  if (hasMostlyLoneCrs(bytes_)) saved_ = bytes_;
  for (size_t at = 0; at < saved_.size(); ++at) {
    if (saved_[at] == '\r' && saved_[at + 1] != '\n') bytes_[at] = '\n';
  }
  for (size_t at = bytes_.find('\n'); at != std::string::npos; at = bytes_.find('\n', at + 1)) {
    lineStarts_.push_back(at + 1);
  }
}

std::string SourceText::withSavedLineEnds(std::string_view inserted) const {
  std::string result(inserted);
  for (size_t at = 0; !saved_.empty() && at < result.size(); ++at) {
    if (inserted[at] == '\n' && (at == 0 || inserted[at - 1] != '\r')) result[at] = '\r';
  }
  return result;
}

std::string SourceText::savedFormOf(std::string_view edited) const {
  const Change change = changeBetween(bytes_, edited);
  return saved().substr(0, change.begin) +
         withSavedLineEnds(edited.substr(change.begin, change.end + change.growth - change.begin)) +
         saved().substr(change.end);
}

std::string_view SourceText::slice(uint32_t begin, uint32_t end) const {
  if (begin >= end || begin >= bytes_.size()) return {};
  return std::string_view(bytes_).substr(begin, end - begin);
}

uint32_t SourceText::lineOf(uint32_t offset) const {
  return std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin();
}

uint32_t SourceText::lineStart(uint32_t line) const {
  return line > lineStarts_.size() ? bytes_.size() : lineStarts_[std::max(line, 1U) - 1];
}

std::string_view SourceText::line(uint32_t line) const {
  std::string_view text = slice(lineStart(line), lineStart(line + 1));
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

LineColumn SourceText::position(uint32_t offset) const {
  LineColumn result{.line = lineOf(offset)};
  std::string_view before = slice(lineStart(result.line), offset);
  if (result.line == 1 && before.starts_with(byteOrderMark)) before.remove_prefix(byteOrderMark.size());
  for (; !before.empty(); ++result.column) before.remove_prefix(firstCharacterLength(before));
  return result;
}

std::string_view SourceText::lineEnding() const { return slice(0, lineStart(2)).ends_with("\r\n") ? "\r\n" : "\n"; }

std::optional<std::string> applyEdits(std::string_view text, std::span<const Edit> edits) {
  std::vector<const Edit*> ordered;
  for (const Edit& edit : edits) ordered.push_back(&edit);
  std::ranges::stable_sort(ordered, {}, [](const Edit* edit) { return std::pair(edit->where.begin, edit->where.end); });
  std::string result;
  uint32_t copied = 0;
  for (const Edit* edit : ordered) {
    const Location& where = edit->where;
    if (where.begin < copied || where.end < where.begin || where.end > text.size()) return std::nullopt;
    result.append(text.substr(copied, where.begin - copied)).append(edit->text);
    copied = where.end;
  }
  return result.append(text.substr(copied));
}

}  // namespace mpils
