#include "analysis/edit/scan.h"

#include <algorithm>
#include <cctype>

namespace mpils::edit {
namespace {

constexpr size_t npos = std::string_view::npos;

bool isBlank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f'; }
bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool startsFixedComment(char letter) { return std::string_view("cC*!dD").find(letter) != npos; }

/// `!$omp`, `!$acc`, `!$ x = 1`, `!dir$` and their like; `comment` starts after the comment mark.
bool instructsCompiler(std::string_view comment) {
  if (comment.starts_with('$')) return !comment.starts_with("$$");
  return comment.size() > 3 && comment[3] == '$' && std::ranges::all_of(comment.substr(0, 3), isWordCharacter);
}

/// C++'s `1'000`.
bool separatesDigits(std::string_view text, size_t quote) {
  size_t start = quote;
  while (start > 0 && (isWordCharacter(text[start - 1]) || text[start - 1] == '\'')) --start;
  return text[quote] == '\'' && start < quote && isDigit(text[start]);
}

}  // namespace

bool usesWideFixedForm(std::string_view text) {
  constexpr size_t cardWidth = 80;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    std::string_view line = text.substr(begin, end - begin);
    begin = end + 1;
    if (line.empty() || startsFixedComment(line[0]) || line[0] == '#') continue;
    line = line.substr(0, line.find('!', fixedFormIndent));
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (line.size() > cardWidth || line.find_first_of("(),'\"", fixedFormWidth) != npos) return true;
  }
  return false;
}

Scan::Scan(std::string_view text, Language language, bool isWide)
    : text_(text), language_(language), classes_(text.size(), ByteClass::Space) {
  if (isFortran(language)) {
    char quote = 0;
    for (size_t begin = 0; begin < text.size();) begin = scanFortranLine(begin, isWide, quote);
  } else {
    scanC();
  }
}

void Scan::mark(size_t begin, size_t end, ByteClass value) {
  std::fill(classes_.begin() + begin, classes_.begin() + end, value);
}

void Scan::scanC() {
  bool inDirective = false;
  for (size_t at = 0; at < text_.size();) {
    const std::string_view rest = text_.substr(at);
    size_t end = at + 1;
    ByteClass value = ByteClass::Code;
    if (rest[0] == '\n' || rest[0] == '\r') {
      value = ByteClass::Newline;
      inDirective = false;
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      end = nextLineStart(at);
      value = ByteClass::Space;
    } else if (rest[0] == '/' && commentEnd(text_, at, false) > at) {
      end = rest[1] == '/' ? lineEnd(at) : commentEnd(text_, at, false);
      value = ByteClass::Comment;
    } else if ((rest[0] == '"' || rest[0] == '\'') && !separatesDigits(text_, at)) {
      end = literalEnd(text_, at, false);
      value = ByteClass::String;
    } else if (isBlank(rest[0])) {
      value = ByteClass::Space;
    } else if (rest[0] == '#') {
      inDirective = true;
    }
    mark(at, end, inDirective && value != ByteClass::Comment ? ByteClass::Directive : value);
    at = end;
  }
}

/// Returns where the statement field begins.
size_t Scan::scanFixedMargin(size_t begin, size_t end, char& quote) {
  size_t at = begin;
  for (; at < end && at < begin + fixedFormIndent - 1 && text_[at] != '\t'; ++at) {
    if (!isBlank(text_[at])) classes_[at] = ByteClass::Label;
  }
  const bool afterTab = at < end && text_[at] == '\t';
  if (afterTab) ++at;
  if (at == end) return end;
  const bool continues = text_[at] != '0' && (afterTab ? isDigit(text_[at]) : !isBlank(text_[at]));
  if (continues)
    classes_[at] = ByteClass::Margin;
  else
    quote = 0;
  return continues || !afterTab ? at + 1 : at;
}

size_t Scan::scanFortranLine(size_t begin, bool isWide, char& quote) {
  size_t end = lineEnd(begin);
  const size_t next = nextLineStart(begin);
  mark(end, next, ByteClass::Newline);
  const size_t first = text_.substr(0, end).find_first_not_of(" \t", begin);
  if (first == npos) return next;

  const bool isFixed = language_ == Language::FortranFixed;
  const bool isMark = isFixed && first == begin + fixedFormIndent - 1;
  const bool isComment = (text_[first] == '!' && !isMark) || (isFixed && startsFixedComment(text_[begin]));
  if (isComment || (text_[first] == '#' && !isMark)) {
    const bool isDebugLine = isFixed && (text_[begin] == 'd' || text_[begin] == 'D');
    const bool instructs = !isComment || isDebugLine || instructsCompiler(text_.substr(first + 1, end - first - 1));
    mark(first, end, instructs ? ByteClass::Directive : ByteClass::Comment);
    return next;
  }

  size_t at = first;
  if (isFixed) {
    at = scanFixedMargin(begin, end, quote);
    if (!isWide && end > begin + fixedFormWidth) {
      mark(begin + fixedFormWidth, end, ByteClass::Margin);
      end = begin + fixedFormWidth;
    }
  } else if (text_[at] == '&') {
    classes_[at++] = ByteClass::Margin;
  } else {
    quote = 0;
  }
  for (; at < end; ++at) {
    const char letter = text_[at];
    if (quote != 0) {
      classes_[at] = ByteClass::String;
      if (letter == quote) quote = 0;
    } else if (letter == '!') {
      mark(at, lineEnd(at), ByteClass::Comment);
      break;
    } else if (letter == '\'' || letter == '"') {
      classes_[at] = ByteClass::String;
      quote = letter;
    } else if (!isBlank(letter)) {
      classes_[at] = letter == '&' ? ByteClass::Margin : ByteClass::Code;
    }
  }
  return next;
}

bool Scan::has(ByteClass wanted, size_t begin, size_t end) const {
  for (size_t offset = begin; offset < end; ++offset) {
    if (at(offset) == wanted) return true;
  }
  return false;
}

bool Scan::hasCode(size_t begin, size_t end) const {
  return has(ByteClass::Code, begin, end) || has(ByteClass::String, begin, end);
}

size_t Scan::lineStart(size_t offset) const { return offset == 0 ? 0 : text_.rfind('\n', offset - 1) + 1; }

size_t Scan::lineEnd(size_t offset) const {
  const size_t end = std::min(text_.find('\n', offset), text_.size());
  return end > offset && text_[end - 1] == '\r' ? end - 1 : end;
}

size_t Scan::nextLineStart(size_t offset) const {
  const size_t end = text_.find('\n', offset);
  return end == npos ? text_.size() : end + 1;
}

size_t Scan::codeEndBefore(size_t offset) const {
  while (offset > 0 && !isCode(offset - 1)) --offset;
  return offset;
}

size_t Scan::codeFrom(size_t offset) const {
  while (offset < text_.size() && !isCode(offset)) ++offset;
  return offset;
}

std::string_view Scan::wordAt(size_t offset) const {
  if (offset >= text_.size()) return {};
  size_t end = offset;
  while (end < text_.size() && isWordCharacter(text_[end])) ++end;
  return text_.substr(offset, end - offset);
}

std::vector<size_t> Scan::words(size_t begin, size_t end) const {
  std::vector<size_t> starts;
  for (size_t offset = begin; offset < end; ++offset) {
    if (at(offset) != ByteClass::Code && at(offset) != ByteClass::Directive) continue;
    const std::string_view word = wordAt(offset);
    if (word.empty()) continue;
    if (!isDigit(word[0])) starts.push_back(offset);
    offset += word.size() - 1;
  }
  return starts;
}

std::optional<std::string> Scan::flatten(size_t begin, size_t end) const {
  std::string line;
  bool isSpaced = false;
  for (size_t offset = begin; offset < end; ++offset) {
    const ByteClass value = at(offset);
    if (value == ByteClass::Directive || (value == ByteClass::String && text_[offset] == '\n')) return std::nullopt;
    if (isCode(offset)) {
      if (isSpaced && !line.empty()) line += ' ';
      line += text_[offset];
      isSpaced = false;
    } else if (value == ByteClass::Newline && isFortran(language_)) {
      const char last = line.empty() ? '\0' : text_[offset - 1];
      if (at(offset - 1) == ByteClass::String && last != '\'' && last != '"') return std::nullopt;
    } else if (value != ByteClass::Margin) {
      isSpaced = true;
    }
  }
  return line;
}

std::vector<std::string> Scan::comments(size_t begin, size_t end) const {
  std::vector<std::string> found;
  for (size_t offset = begin; offset < end; ++offset) {
    if (at(offset) != ByteClass::Comment) continue;
    std::string& comment = found.emplace_back();
    for (; at(offset) == ByteClass::Comment; ++offset) comment += text_[offset];
    if (isFortran(language_)) comment[0] = '!';
  }
  return found;
}

}  // namespace mpils::edit
