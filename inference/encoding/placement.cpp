#include "inference/encoding/placement.h"

namespace mpils::inference {
namespace {

using Asides = std::span<const Aside>;

constexpr size_t maxWords = 12;

bool isRemark(const Aside& aside) { return aside.kind == AsideKind::Comment || aside.kind == AsideKind::Rule; }

/// Neighbouring lines of comment, of which one at least has words.
struct Paragraph {
  size_t begin = 0, end = 0;
};

std::vector<Paragraph> paragraphsOf(Asides asides) {
  std::vector<Paragraph> paragraphs;
  for (size_t begin = 0, end = 0; begin < asides.size(); begin = std::max(end, begin + 1)) {
    bool hasWords = false;
    for (end = begin; end < asides.size() && isRemark(asides[end]); ++end)
      hasWords |= asides[end].kind == AsideKind::Comment;
    if (hasWords) paragraphs.push_back({begin, end});
  }
  return paragraphs;
}

bool isFollowedByBlank(Asides asides, const Paragraph& paragraph) {
  return paragraph.end < asides.size() && asides[paragraph.end].kind == AsideKind::Blank;
}

bool speaksOfCommunication(Asides asides, const Paragraph& paragraph) {
  static const Tokens stems = [] {
    Tokens words;
    addWords(words, "remark", "send sends sending receive recv broadcast bcast reduce gather scatter");
    addWords(words, "remark", "exchange communicate global share wait post collect distribute");
    return words;
  }();
  return std::ranges::any_of(asides.subspan(paragraph.begin, paragraph.end - paragraph.begin), [](const Aside& aside) {
    return std::ranges::find_first_of(aside.words, stems) != aside.words.end();
  });
}

/// `asides` hold no directive.
std::optional<size_t> placeInProse(Asides asides) {
  for (size_t index = 1; index < asides.size(); ++index) {
    if (asides[index - 1].kind == AsideKind::Blank && asides[index].kind == AsideKind::Blank) return index;
  }
  const std::vector<Paragraph> paragraphs = paragraphsOf(asides);
  for (const Paragraph& paragraph : paragraphs) {
    if (isFollowedByBlank(asides, paragraph)) return paragraph.end;
  }
  if (paragraphs.empty()) return std::nullopt;
  return speaksOfCommunication(asides, paragraphs.back()) ? paragraphs.back().end : paragraphs.back().begin;
}

/// The first of the lines before `end` that follow the last directive.
size_t proseBefore(Asides asides, size_t end) {
  while (end > 0 && asides[end - 1].kind < AsideKind::Opening) --end;
  return end;
}

}  // namespace

std::optional<size_t> placeAmong(Asides asides) {
  // Nothing may come between a pragma and its statement, and a macro may be needed or undone.
  if (std::ranges::count(asides, AsideKind::Directive, &Aside::kind)) return std::nullopt;
  const size_t end = std::ranges::find(asides, AsideKind::MpiClosing, &Aside::kind) - asides.begin();
  const size_t begin = proseBefore(asides, end);
  std::optional<size_t> place = placeInProse(asides.subspan(begin, end - begin));
  if (place) *place += begin;
  if (end < asides.size() && (!place || *place == begin)) place = end;
  return place && (*place == asides.size() || asides[*place].isClear) ? place : std::nullopt;
}

void describeAsides(Bags& bags, const Step& step) {
  const Asides asides = step.asides;
  const bool endsBody = closesBody(step.kind) || step.kind == StepKind::End;
  size_t words = 0;
  for (const Paragraph& paragraph : paragraphsOf(asides)) {
    const bool isIdle = paragraph.end < asides.size() || endsBody;
    if (words < maxWords) bags.add(token("comment", isIdle, speaksOfCommunication(asides, paragraph)));
    for (const Aside& aside : asides.subspan(paragraph.begin, paragraph.end - paragraph.begin)) {
      for (const Token word : aside.words) {
        if (++words <= maxWords) bags.add(word);
      }
    }
  }
  for (size_t index = 0; index < asides.size(); ++index) {
    if (asides[index].kind != AsideKind::Closing && asides[index].kind != AsideKind::MpiClosing) continue;
    const size_t begin = proseBefore(asides, index);
    bags.add(token("conditional", asides[index].kind, begin > 0 && asides[begin - 1].kind == AsideKind::Opening));
  }
}

}  // namespace mpils::inference
