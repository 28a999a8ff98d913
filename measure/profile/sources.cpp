#include "measure/profile/sources.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/crc.hpp>
#include <cctype>

#include "analysis/base/lexer.h"
#include "analysis/base/paths.h"

namespace mpils::profile {
namespace {

constexpr size_t markColumn = 5;

bool isBlank(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

/// Moves a quoted string, a word or else one character, from `line` to `code`.
void take(std::string_view& line, std::string& code, bool isFortran) {
  const bool isLiteral = line[0] == '"' || line[0] == '\'';
  const size_t length = isLiteral ? literalEnd(line, 0, isFortran) : std::max<size_t>(wordEnd(line, 0), 1);
  if (!isBlank(line[0])) code += isFortran && !isLiteral ? lowerCase(line.substr(0, length)) : line.substr(0, length);
  line.remove_prefix(length);
}

Code codeOfC(const std::vector<std::string_view>& lines) {
  Code code;
  bool inComment = false;
  bool inStatement = false;
  for (std::string_view line : lines) {
    std::string text;
    while (!line.empty() && (inComment || !line.starts_with("//"))) {
      if (line.starts_with(inComment ? "*/" : "/*")) {
        inComment = !inComment;
        line.remove_prefix(2);
      } else if (inComment) {
        line.remove_prefix(1);
      } else {
        take(line, text, false);
      }
    }
    code.push_back({text, inStatement});
    if (!text.empty()) inStatement = text[0] != '#' && text.find_last_of(";{}") != text.size() - 1;
  }
  return code;
}

/// Many files named .f and .F are in free form, where `call` may stand in the first column.
bool isFixedComment(std::string_view line, bool isNamedFixed) {
  if (!isNamedFixed || line.find_first_of("cC*") != 0) return false;
  return !boost::istarts_with(line, "call ") && !boost::istarts_with(line, "contains");
}

bool hasFixedMark(std::string_view line) {
  if (line.starts_with('\t')) return line.size() > 1 && line[1] >= '1' && line[1] <= '9';
  return line.find_first_not_of(' ') == markColumn && line[markColumn] != '0';
}

Code codeOfFortran(const std::vector<std::string_view>& lines, bool isNamedFixed) {
  Code code;
  bool inStatement = false;
  for (std::string_view line : lines) {
    const bool isMarked = isNamedFixed && hasFixedMark(line);
    std::string text;
    if (isFixedComment(line, isNamedFixed)) line = {};
    if (isMarked && line[0] == ' ') {
      text = "&";
      line.remove_prefix(markColumn + 1);
    }
    while (!line.empty() && line[0] != '!') take(line, text, true);
    for (auto gap = code.rbegin(); isMarked && gap != code.rend() && gap->text.empty(); ++gap) gap->continues = true;
    code.push_back({text, inStatement || isMarked});
    if (!text.empty() && text[0] != '#') inStatement = text.back() == '&';
  }
  return code;
}

}  // namespace

Code codeOf(const SourceText& text, std::string_view path) {
  std::vector<std::string_view> lines;
  for (uint32_t number = 1; number <= text.lineCount(); ++number) lines.push_back(text.line(number));
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  if (!lines.empty() && lines[0].starts_with(byteOrderMark)) lines[0].remove_prefix(byteOrderMark.size());
  // What has no known extension, such as .inc and .fh, is mostly Fortran.
  const Language language = languageOf(path).value_or(Language::FortranFixed);
  const bool isC = !isFortran(language) || path.ends_with(".cu") || path.ends_with(".cuh");
  return isC ? codeOfC(lines) : codeOfFortran(lines, language == Language::FortranFixed);
}

Fingerprint fingerprintOf(const Code& code) {
  Fingerprint hashes;
  for (const CodeLine& line : code) {
    boost::crc_32_type checksum;
    checksum.process_bytes(line.text.data(), line.text.size());
    hashes.push_back(line.text.empty() ? 0 : std::max<uint32_t>(checksum.checksum() >> 8, 1));
  }
  return hashes;
}

bool namesRoutine(const CodeLine& line, std::string_view function) {
  // Fortran reaches the large-count form through the plain name.
  std::string name(function.ends_with("_c") ? function.substr(0, function.size() - 2) : function);
  return std::ranges::any_of(
             std::initializer_list<const char*>{"(", "_c(", "&"},
             [&](const char* next) { return boost::icontains(line.text, name + next, std::locale::classic()); }) ||
         boost::iends_with(line.text, name, std::locale::classic());
}

uint32_t lineOfCall(const Code& code, uint32_t line, std::string_view function) {
  if (line == 0 || line > code.size()) return line;
  for (uint32_t earlier = line; earlier > 0; --earlier) {
    if (namesRoutine(code[earlier - 1], function)) return earlier;
    if (!code[earlier - 1].continues) break;
  }
  for (uint32_t later = line + 1, end = endOfStatement(code, line); later <= end; ++later) {
    if (namesRoutine(code[later - 1], function)) return later;
  }
  return line;
}

uint32_t endOfStatement(const Code& code, uint32_t line) {
  while (line < code.size() && code[line].continues) ++line;
  return line;
}

}  // namespace mpils::profile
