#include "measure/profile/unplaced.h"

#include <algorithm>
#include <tuple>

namespace mpils::profile {
namespace {

/// Statements in between, beyond which a neighbour says nothing.
constexpr size_t farAway = 3;

bool endsProcedure(const CodeLine& line) {
  return line.text == "end" || line.text == "contains" || line.text.starts_with("endsubroutine") ||
         line.text.starts_with("endfunction") || line.text.starts_with("endprogram") ||
         line.text.starts_with("endprocedure");
}

class Search {
 public:
  Search(const Code& code, std::span<const uint32_t> linesWithCode) : code_(code), linesWithCode_(linesWithCode) {}

  /// The calls in the procedure around `line` that have no line of their own, and `line` if it is such a call.
  std::vector<uint32_t> candidates(uint32_t line, std::string_view function) const {
    uint32_t first = line;
    while (first > 1 && !endsProcedure(code_[first - 2])) --first;
    std::vector<uint32_t> found;
    for (uint32_t at = first; at <= code_.size() && !endsProcedure(code_[at - 1]); ++at) {
      if ((at == line || isUnplacedCall(at)) && namesRoutine(code_[at - 1], function)) found.push_back(at);
    }
    return found;
  }

  /// The statements between two lines that would have left a trace in the line table, or might change the flow.
  size_t gap(uint32_t from, uint32_t to) const {
    if (from == 0 || from >= to || to > code_.size()) return farAway;
    size_t statements = 0;
    for (uint32_t at = from + 1; at < to && statements < farAway; ++at) {
      const CodeLine& line = code_[at - 1];
      statements += !line.text.empty() && !line.continues && !isUnplacedCall(at) && endOfStatement(code_, at) < to;
    }
    return statements;
  }

 private:
  bool isUnplacedCall(uint32_t line) const {
    const std::string_view text = code_[line - 1].text;
    const std::string_view unlabelled = text.substr(std::min(text.find_first_not_of("0123456789"), text.size()));
    if (code_[line - 1].continues || !unlabelled.starts_with("call")) return false;
    const auto next = std::ranges::lower_bound(linesWithCode_, line);
    return next == linesWithCode_.end() || *next > endOfStatement(code_, line);
  }

  const Code& code_;
  std::span<const uint32_t> linesWithCode_;
};

}  // namespace

std::vector<uint32_t> linesOfFortranCalls(const Code& code, std::span<const uint32_t> linesWithCode,
                                          const lines::Place& place, std::string_view function, size_t count) {
  const uint32_t given = lineOfCall(code, place.line, function);
  std::vector<uint32_t> lines(count, given);
  if (given == 0 || given > code.size()) return lines;
  const Search search(code, linesWithCode);
  const std::vector<uint32_t> candidates = search.candidates(given, function);
  const bool isPlausible = namesRoutine(code[given - 1], function);

  std::span<const uint32_t> best;
  std::tuple<size_t, size_t, bool, size_t> bestCost;
  for (size_t first = 0; first < candidates.size(); ++first) {
    size_t size = 1;
    while (size < count && first + size < candidates.size() &&
           search.gap(candidates[first + size - 1], candidates[first + size]) == 0) {
      ++size;
    }
    const auto run = std::span(candidates).subspan(first, size);
    const size_t before = search.gap(place.lineBefore, run.front());
    const size_t after = search.gap(run.back(), place.lineAfter);
    // A loop lends the line of its last statement, which may be a call of the same routine.
    if (isPlausible && (before > 0 || run.front() > given)) continue;
    const std::tuple cost(std::min(before, after), count - size, run.front() < given, before + after);
    if (best.empty() || cost < bestCost) {
      best = run;
      bestCost = cost;
    }
    if (isPlausible) break;
  }
  // More calls than statements come from an unrolled loop.
  for (size_t index = 0; index < count && !best.empty(); ++index) lines[index] = best[index % best.size()];
  return lines;
}

}  // namespace mpils::profile
