#include "analysis/frontend/fortran/form.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "analysis/base/lexer.h"

namespace mpils::fortran {
namespace {

constexpr int standardColumns = 72;
constexpr int cardColumns = 80;
constexpr int anyColumns = 10000;

struct Evidence {
  int freeLines = 0;   ///< That fixed form forbids.
  int fixedLines = 0;  ///< That free form most likely does.
  int longLines = 0;
  int numberedLines = 0;
  bool isContinued = false;  ///< The last line ended in `&`, so free form allows another in column 6.
};

bool isLetter(char c) { return std::isalpha(static_cast<unsigned char>(c)); }

void weighLength(std::string_view code, Evidence& evidence) {
  const size_t tab = code.find('\t');
  const size_t columns = code.size() + (tab < 6 ? 5 - tab : 0);
  if (columns <= standardColumns) return;
  const bool isSequenceNumber = columns <= cardColumns && std::isdigit(static_cast<unsigned char>(code.back())) &&
                                wordEnd(code, code.size() - 3) == code.size();
  ++(isSequenceNumber || code.back() == '&' ? evidence.numberedLines : evidence.longLines);
}

void weigh(std::string_view line, Evidence& evidence) {
  std::string_view code = line.substr(0, line.find('!'));
  code = code.substr(0, code.find_last_not_of(" \t") + 1);
  const size_t indent = code.find_first_not_of(' ');
  if (code.empty() || code[indent] == '#') return;
  if (isFixedFormComment(code)) {
    const bool couldBeCode = code[0] != '*' && (wordEnd(code, 0) > 1 || code.find('=') != std::string_view::npos);
    evidence.fixedLines += !couldBeCode;
    return;
  }
  evidence.freeLines +=
      (indent < 5 && isLetter(code[indent])) || (code.back() == '&' && code.size() <= standardColumns);
  evidence.fixedLines += indent == 5 && !isLetter(code[indent]) && !evidence.isContinued;
  evidence.isContinued = code.back() == '&';
  weighLength(code, evidence);
}

int columnsFromFlags(const std::vector<std::string>& flags) {
  constexpr std::string_view prefix = "-ffixed-line-length-";
  for (const std::string& flag : flags) {
    if (!flag.starts_with(prefix)) continue;
    int columns = 0;
    std::from_chars(flag.data() + prefix.size(), flag.data() + flag.size(), columns);
    return columns >= standardColumns ? columns : anyColumns;
  }
  return 0;
}

}  // namespace

bool isFixedFormComment(std::string_view line) { return line.find_first_of("cC*dD") == 0; }

std::vector<Form> plausibleForms(const frontend::ParseRequest& request, const SourceText& text) {
  Evidence evidence;
  for (uint32_t line = 1; line <= text.lineCount(); ++line) weigh(text.line(line), evidence);

  std::vector<Form> fixed = {{true, standardColumns}};
  if (const int columns = columnsFromFlags(request.flags)) {
    fixed = {{true, columns}};
  } else if (evidence.longLines + evidence.numberedLines > 0) {
    fixed.insert(evidence.longLines > evidence.numberedLines ? fixed.begin() : fixed.end(), {true, anyColumns});
  }

  const bool namedFixed = request.language == Language::FortranFixed;
  const int otherLines = namedFixed ? evidence.freeLines : evidence.fixedLines;
  if (otherLines == 0) return namedFixed ? fixed : std::vector<Form>{{}};
  const bool freeFirst = !namedFixed || otherLines > 2 + 10 * evidence.fixedLines;
  fixed.insert(freeFirst ? fixed.begin() : fixed.end(), Form{});
  return fixed;
}

}  // namespace mpils::fortran
