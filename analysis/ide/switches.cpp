#include "analysis/ide/switches.h"

#include <algorithm>
#include <regex>

#include "analysis/base/lexer.h"
#include "analysis/frontend/guards.h"

namespace mpils::ide {
namespace {

/// The operands of an operator that stands outside all parentheses.
std::vector<std::string_view> splitAt(std::string_view test, std::string_view op) {
  std::vector<std::string_view> parts;
  size_t begin = 0;
  for (size_t at = 0; at < test.size(); at = test[at] == '(' ? groupEnd(test, at, false) : at + 1) {
    if (at < begin || !test.substr(at).starts_with(op)) continue;
    parts.push_back(test.substr(begin, at - begin));
    begin = at + op.size();
  }
  parts.push_back(test.substr(begin));
  return parts;
}

class Solver {
 public:
  explicit Solver(const std::vector<std::string>& flags) : flags_(flags) {}

  bool satisfy(std::string_view test, bool holds) {
    constexpr size_t longestTest = 400;
    if (test.size() > longestTest) return false;
    for (const std::string_view op : {"||", "&&"}) {
      const std::vector<std::string_view> parts = splitAt(test, op);
      if (parts.size() == 1) continue;
      if (holds == (op == "&&")) return std::ranges::all_of(parts, [&](auto part) { return satisfy(part, holds); });
      return std::ranges::any_of(parts, [&](auto part) { return satisfyOrLeave(part, holds); });
    }
    if (test.starts_with('(') && groupEnd(test, 0, false) == test.size() && test.ends_with(')'))
      return satisfy(test.substr(1, test.size() - 2), holds);
    if (test.starts_with('!')) return satisfy(test.substr(1), !holds);
    return satisfySimple(std::string(test), holds);
  }

  Switches switches;

 private:
  bool satisfyOrLeave(std::string_view test, bool holds) {
    Switches earlier = switches;
    if (satisfy(test, holds)) return true;
    switches = std::move(earlier);
    return false;
  }

  bool satisfySimple(const std::string& test, bool holds) {
    static const std::regex simple(R"((?:defined\()?(\w+)\)?(?:(==|!=|>=|<=|>|<)(\d{1,6}))?)");
    std::smatch match;
    if (!std::regex_match(test, match, simple) || !frontend::isMacroName(match.str(1))) return false;
    const std::string name = match[1], op = match[2];
    if (frontend::isMpiSwitch(name)) return holds && op.empty();
    if (name.starts_with("__") || name.starts_with("MPI_") || (holds && std::ranges::count(flags_, "-U" + name) > 0))
      return false;
    if (op.empty()) return set(name, (holds ? "-D" : "-U") + name);
    const int bound = std::stoi(match[3]);
    const bool isBoundMeant = holds == (op == "==" || op == ">=" || op == "<=");
    const bool liesBelow = holds ? op == "<" : op == ">=";
    return set(name, "-D" + name + "=" + std::to_string(isBoundMeant ? bound : liesBelow ? bound - 1 : bound + 1));
  }

  bool set(const std::string& name, const std::string& flag) {
    return switches.try_emplace(name, flag).first->second == flag;
  }

  const std::vector<std::string>& flags_;
};

}  // namespace

Switches switchesFor(const edit::Conditions& conditions, const std::vector<std::string>& flags) {
  Solver solver(flags);
  const bool isSolved =
      std::ranges::all_of(conditions, [&](const edit::Term& term) { return solver.satisfy(term.test, term.holds); });
  return isSolved ? std::move(solver.switches) : Switches();
}

}  // namespace mpils::ide
