#include "analysis/edit/style.h"

#include <algorithm>
#include <map>

#include "analysis/ir/walk.h"

namespace mpils::edit {
namespace {

template <class Choice>
class Poll {
 public:
  void vote(const Choice& choice) { ++votes_[choice]; }
  /// Leaves `choice` as it is unless another has more votes.
  void decide(Choice& choice) {
    int best = votes_[choice];
    for (const auto& [candidate, votes] : votes_) {
      if (votes <= best) continue;
      best = votes;
      choice = candidate;
    }
  }

 private:
  std::map<Choice, int> votes_;
};

LetterCase caseOf(std::string_view word) {
  if (word == lowerCase(word)) return LetterCase::Lower;
  return word == upperCase(word) ? LetterCase::Upper : LetterCase::Mixed;
}

bool isMpiName(std::string_view word) { return lowerCase(word.substr(0, 4)) == "mpi_"; }

void detectCalls(const Scan& scan, const std::vector<size_t>& words, Style& style) {
  Poll<LetterCase> routines, constants;
  Poll<bool> before, inside, comma;
  const std::string_view text = scan.text();
  for (const size_t start : words) {
    const std::string_view word = scan.wordAt(start);
    if (!isMpiName(word)) continue;
    if (mpi::findConstant(word)) constants.vote(caseOf(word));
    const size_t open = scan.codeFrom(start + word.size());
    if (!mpi::findRoutine(word) || open + 1 >= text.size() || text[open] != '(') continue;
    routines.vote(caseOf(word));
    before.vote(open > start + word.size());
    inside.vote(text[open + 1] == ' ');
    for (size_t at = open; at < scan.lineEnd(open); ++at) {
      if (text[at] == ',' && scan.hasCode(at + 1, scan.lineEnd(at))) comma.vote(text[at + 1] == ' ');
    }
  }
  if (isFortran(style.language)) {
    routines.decide(style.routines);
    constants.decide(style.constants);
  }
  before.decide(style.spaceBeforeArguments);
  inside.decide(style.spaceInsideParentheses);
  comma.decide(style.spaceAfterComma);
}

void detectFortranWords(const Scan& scan, const std::vector<size_t>& words, Style& style) {
  Poll<LetterCase> keywords, variables;
  Poll<bool> joined, colons;
  const std::string_view text = scan.text();
  for (const size_t start : words) {
    const std::string_view spelled = scan.wordAt(start);
    const std::string word = lowerCase(spelled);
    if (word == "call" || word == "if" || word == "do" || word == "end") keywords.vote(caseOf(spelled));
    if (word == "endif" || word == "enddo") joined.vote(true);
    if (word == "end") {
      const std::string next = lowerCase(scan.wordAt(start + word.size() + 1));
      if (next == "if" || next == "do") joined.vote(false);
    }
    if (word == "integer") colons.vote(text.substr(start, scan.lineEnd(start) - start).find("::") != text.npos);
    const size_t before = scan.codeEndBefore(start);
    if (before > 0 && (text[before - 1] == ',' || text[before - 1] == '(') && !isMpiName(word))
      variables.vote(caseOf(spelled) == LetterCase::Upper ? LetterCase::Upper : LetterCase::Lower);
  }
  style.doubleColon = style.language == Language::FortranFree;
  keywords.decide(style.keywords);
  variables.decide(style.variables);
  joined.decide(style.joinedEnd);
  colons.decide(style.doubleColon);
  if (style.keywords == LetterCase::Upper) style.routines = LetterCase::Upper;
}

void detectPunctuation(const Scan& scan, Style& style) {
  Poll<bool> ownLine, dotted;
  Poll<char> mark;
  size_t widest = 0;
  const std::string_view text = scan.text();
  for (size_t at = 0, lineStart = 0; at < text.size(); ++at) {
    if (text[at] == '\n') lineStart = at + 1;
    if (scan.at(at) == ByteClass::Margin && at == lineStart + fixedFormIndent - 1) mark.vote(text[at]);
    if (scan.at(at) != ByteClass::Code) continue;
    widest = std::max(widest, at + 1 - lineStart);
    if (text[at] == '{' && (text[lineStart] == ' ' || text[lineStart] == '\t'))
      ownLine.vote(!scan.hasCode(lineStart, at));
    if (text.substr(at, 2) == "==" || text.substr(at, 2) == "/=") dotted.vote(false);
    if (text[at] == '.' && (lowerCase(text.substr(at, 4)) == ".eq." || lowerCase(text.substr(at, 4)) == ".ne."))
      dotted.vote(true);
  }
  const bool isFixed = style.language == Language::FortranFixed;
  constexpr size_t narrowest = 80, widestC = 120, widestFortran = 132;
  style.columnLimit =
      isFixed ? fixedFormWidth : std::clamp(widest, narrowest, isFortran(style.language) ? widestFortran : widestC);
  style.dottedComparisons = isFixed;
  ownLine.decide(style.braceOnOwnLine);
  dotted.decide(style.dottedComparisons);
  mark.decide(style.continuationMark);
}

void detectIndentation(const Scan& scan, const ir::PlacedFunction& function, Style& style) {
  Poll<std::string> unit;
  const auto indentation = [&](ir::Span span) {
    return indentationAt(scan, std::min<size_t>(function.locate(span).begin, scan.text().size()), style.language);
  };
  const auto compare = [&](ir::Span outerSpan, const std::vector<ir::Stmt>& body) {
    if (body.empty()) return;
    const std::string outer = indentation(outerSpan), inner = indentation(body.front().span);
    if (inner.size() > outer.size() && inner.starts_with(outer)) unit.vote(inner.substr(outer.size()));
  };
  compare({}, function->body);
  ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) { compare(stmt.span, stmt.body); });
  style.indentUnit = style.language == Language::FortranFixed ? "   " : isFortran(style.language) ? "  " : "    ";
  // An empty C function has no habits, so the file's first indented statement stands in.
  for (size_t line = 0; function->body.empty() && !isFortran(style.language) && line < scan.text().size();
       line = scan.nextLineStart(line)) {
    const size_t first = scan.text().find_first_not_of(" \t", line);
    if (first == line || !scan.isCode(first)) continue;
    style.indentUnit = scan.text().substr(line, first - line);
    break;
  }
  unit.decide(style.indentUnit);
}

}  // namespace

Style detectFileStyle(const Scan& scan, Language language, bool isWide) {
  Style style{.language = language, .isWide = isWide};
  if (scan.text().substr(scan.lineEnd(0)).starts_with("\r\n")) style.lineEnding = "\r\n";
  const std::vector<size_t> words = scan.words(0, scan.text().size());
  if (isFortran(language)) detectFortranWords(scan, words, style);
  detectCalls(scan, words, style);
  detectPunctuation(scan, style);
  return style;
}

Style withIndentationOf(const ir::PlacedFunction& function, const Scan& scan, Style style) {
  detectIndentation(scan, function, style);
  return style;
}

std::string inCase(std::string_view word, LetterCase letterCase) {
  if (letterCase == LetterCase::Mixed) return upperCase(word.substr(0, 1)) + lowerCase(word.substr(1));
  return letterCase == LetterCase::Upper ? upperCase(word) : lowerCase(word);
}

std::string indentationAt(const Scan& scan, size_t offset, Language language) {
  std::string indentation;
  for (size_t at = scan.lineStart(offset); at < scan.text().size(); ++at) {
    const char letter = scan.text()[at];
    const bool isLabel = language == Language::FortranFree && letter >= '0' && letter <= '9';
    if (scan.at(at) != ByteClass::Space && scan.at(at) != ByteClass::Label && scan.at(at) != ByteClass::Margin &&
        !isLabel)
      break;
    indentation += letter == '\t' ? '\t' : ' ';
  }
  if (language == Language::FortranFixed && indentation.size() < fixedFormIndent &&
      indentation.find('\t') == std::string::npos)
    indentation.resize(fixedFormIndent, ' ');
  return indentation;
}

}  // namespace mpils::edit
