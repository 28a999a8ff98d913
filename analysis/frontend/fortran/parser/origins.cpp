#include "analysis/frontend/fortran/parser/origins.h"

#include <algorithm>

#include "analysis/base/lexer.h"

namespace mpils::flang {

Origins::Origins(const Sources& sources, const fp::AllSources& all, const fp::CookedSource& cooked)
    : sources_(sources), all_(all), cooked_(cooked), text_(cooked.AsCharBlock().begin(), cooked.AsCharBlock().size()) {}

Origins::Point Origins::point(fp::Provenance provenance) const {
  Point result;
  if (!all_.IsValid(provenance)) return result;
  for (fp::Provenance use; (use = all_.GetReplacedProvenance(provenance)) != provenance; provenance = use) {
    if (!all_.IsValid(use)) return result;
    result.isMacro = true;
  }
  size_t offset = 0;
  const fp::SourceFile* file = all_.GetSourceFile(provenance, &offset);
  if (!file) return result;
  const auto [known, isNew] = files_.try_emplace(file);
  if (isNew) {
    const auto source = std::ranges::find(sources_.files(), file->path(), &Source::copyPath);
    if (source != sources_.files().end()) known->second = &*source;
  }
  result.provenance = provenance;
  result.file = known->second;
  // Flang found this file by itself, as it does when a macro names it.
  if (!result.file) return includer(result);
  result.offset = result.file->originalOffset(offset);
  return result;
}

Origins::Point Origins::point(const char* at) const {
  if (at < text_.data() || at >= text_.data() + text_.size()) return {};
  const auto range = cooked_.GetProvenanceRange(fp::CharBlock(at, 1));
  return range ? point(range->start()) : Point{};
}

Origins::Point Origins::includer(const Point& inner) const {
  const auto line = all_.GetInclusionInfo(fp::ProvenanceRange(inner.provenance, 1));
  return line ? point(line->start()) : Point{};
}

Trail Origins::trail(fp::Provenance provenance) const {
  Trail result;
  for (Point at = point(provenance); at.file; at = includer(at)) {
    result.offsets.insert(result.offsets.begin(), at.offset);
    result.files.insert(result.files.begin(), at.file);
  }
  return result;
}

Trail Origins::trail(const char* at) const {
  const Point start = point(at);
  return start.file ? trail(start.provenance) : Trail{};
}

uint32_t Origins::macroEnd(const Point& use, const char* at) const {
  const std::string_view bytes = use.file->text().bytes();
  const size_t nameEnd = wordEnd(bytes, use.offset);
  const size_t open = bytes.find_first_not_of(" \t", nameEnd);
  if (open == std::string_view::npos || bytes[open] != '(') return nameEnd;
  Point next = use;
  while (next.provenance == use.provenance || *at == ' ') next = point(++at);
  const bool takesArguments = next.file != use.file || next.offset != open;
  return takesArguments ? groupEnd(bytes, open, true) : nameEnd;
}

/// `outwards` is -1 for the first character of a text and 1 for the last.
std::optional<Extent> Origins::character(const char* at, int outwards, const Source& home) const {
  Point place = point(at);
  if (place.file == &home) {
    if (!place.isMacro) return Extent{place.offset, place.offset + 1};
    return Extent{place.offset, macroEnd(place, at), point(at + outwards).provenance == place.provenance};
  }
  while (place.file && place.file != &home) place = includer(place);
  if (!place.file) return {};
  const uint32_t number = home.text().lineOf(place.offset);
  const std::string_view line = home.text().line(number);
  const uint32_t start = home.text().lineStart(number);
  const uint32_t indent = std::min(line.find_first_not_of(" \t"), line.size());
  return Extent{start + indent, start + static_cast<uint32_t>(line.size()), true};
}

std::optional<Extent> Origins::extent(std::string_view text, const Source& home) const {
  std::optional<Extent> first;
  std::optional<Extent> last;
  // Blanks and whatever else Flang made up have no origin.
  for (size_t i = 0; !first && i < text.size(); ++i) {
    if (text[i] != ' ' && text[i] != '\n') first = character(&text[i], -1, home);
  }
  for (size_t i = text.size(); first && !last && i-- > 0;) {
    if (text[i] != ' ' && text[i] != '\n') last = character(&text[i], 1, home);
  }
  if (!last) return {};
  return Extent{first->begin, std::max(first->end, last->end), first->isForeign || last->isForeign};
}

}  // namespace mpils::flang
