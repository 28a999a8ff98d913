#include "analysis/frontend/fortran/parser/lost.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "analysis/base/lexer.h"
#include "analysis/frontend/fortran/form.h"

namespace mpils::flang {

std::vector<CallInText> mpiCallsIn(std::string_view line) {
  constexpr std::string_view keyword = "call";
  std::vector<CallInText> calls;
  bool followsKeyword = false;
  for (std::string_view word : fortranNamesIn(line)) {
    const bool isKeyword = word.size() >= keyword.size() && boost::iequals(word.substr(0, keyword.size()), keyword);
    if (isKeyword) word.remove_prefix(keyword.size());  // Fixed form needs no blank after it.
    const mpi::Routine* routine = isKeyword || followsKeyword ? mpi::findRoutine(word) : nullptr;
    if (routine) calls.push_back({routine->id, word});
    followsKeyword = word.empty();
  }
  return calls;
}

std::vector<ir::LostCall> inactiveCalls(const Source& source, bool isFixedForm, const std::vector<Location>& active) {
  const SourceText& text = source.text();
  std::vector<bool> isActive(text.lineCount() + 2);
  for (const Location& place : active) {
    if (place.path == source.path()) isActive[text.lineOf(place.begin)] = true;
  }
  std::vector<ir::LostCall> lost;
  bool inDirective = false;
  for (uint32_t number = 1; number <= text.lineCount(); ++number) {
    const std::string_view line = text.line(number);
    const bool isDirective = inDirective || line.find('#') == line.find_first_not_of(" \t");
    inDirective = isDirective && line.ends_with('\\');
    if (isActive[number] || isDirective || (isFixedForm && fortran::isFixedFormComment(line))) continue;
    for (const CallInText& call : mpiCallsIn(line)) {
      const uint32_t begin = call.name.data() - text.bytes().data();
      const uint32_t end = begin + call.name.size();
      lost.push_back({call.routine, ir::LostCall::Reason::Inactive, {source.path(), begin, end}});
    }
  }
  return lost;
}

}  // namespace mpils::flang
