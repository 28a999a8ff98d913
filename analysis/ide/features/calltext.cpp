#include "analysis/ide/features/calltext.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include "analysis/base/lexer.h"

namespace mpils::features {
namespace {

/// The length of the comment or continuation mark at the start of `text`, or 0.
size_t gapLength(std::string_view text, bool isFortran) {
  if (const size_t comment = commentEnd(text, 0, isFortran); comment > 0 || !isFortran) return comment;
  constexpr std::string_view fixedMargin = "\n     ";
  if (text.starts_with(fixedMargin) && text.size() > fixedMargin.size()) {
    const char mark = text[fixedMargin.size()];
    if (mark != ' ' && std::isalpha(static_cast<unsigned char>(mark)) == 0) return fixedMargin.size() + 1;
  }
  return text.starts_with('&') ? 1 : 0;
}

/// `text` starts after the opening parenthesis.
void readArguments(std::string_view text, bool isFortran, CallText& call) {
  call.arguments.emplace_back();
  for (int depth = 0; !text.empty() && !call.isClosed;) {
    size_t length = gapLength(text, isFortran);
    const char letter = length > 0 || std::isspace(static_cast<unsigned char>(text[0])) != 0 ? ' ' : text[0];
    if (letter == '"' || letter == '\'') length = literalEnd(text, 0, isFortran);
    length = std::max<size_t>(length, 1);
    depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    std::string& argument = call.arguments.back();
    if (depth < 0 || letter == ';' || letter == '}') {
      call.isClosed = true;
    } else if (depth == 0 && letter == ',') {
      call.arguments.emplace_back();
    } else if (letter != ' ' || !argument.ends_with(' ')) {
      argument += letter == ' ' ? " " : text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  for (std::string& argument : call.arguments) boost::trim(argument);
}

}  // namespace

std::vector<CallText> mpiCallsInText(std::string_view text, bool isFortran) {
  std::vector<CallText> calls;
  while (!text.empty()) {
    const size_t length = wordEnd(text, 0);
    const size_t next = text.find_first_not_of(" \t", length);
    const mpi::Routine* routine =
        next != std::string_view::npos && text[next] == '(' ? mpi::findRoutine(text.substr(0, length)) : nullptr;
    if (routine) readArguments(text.substr(next + 1), isFortran, calls.emplace_back(CallText{routine}));
    text.remove_prefix(std::max({length, gapLength(text, isFortran), size_t{1}}));
  }
  return calls;
}

}  // namespace mpils::features
