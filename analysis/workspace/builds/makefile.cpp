#include "analysis/workspace/builds/makefile.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/logic/tribool.hpp>
#include <map>
#include <vector>

#include "analysis/workspace/flags.h"

namespace mpils::workspace {
namespace {

using boost::tribool;

/// Stands in an expansion for what a function would yield.
constexpr char unknown = '\1';

std::string trimmed(std::string_view text) { return boost::trim_copy(std::string(text), std::locale::classic()); }

/// The first of `wanted` outside brackets, or the end.
size_t findOutside(std::string_view text, std::string_view wanted) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && wanted.find(text[at]) != std::string_view::npos) return at;
    depth += int(text[at] == '(' || text[at] == '{') - int(text[at] == ')' || text[at] == '}');
  }
  return text.size();
}

std::pair<std::string, std::string> firstWordAndRest(const std::string& line) {
  const size_t end = std::min(line.find_first_of(" \t("), line.size());
  return {line.substr(0, end), trimmed(line.substr(end))};
}

class Reader {
 public:
  explicit Reader(const ReadIncluded& readIncluded) : readIncluded_(readIncluded) {}

  void read(std::string text) {
    std::erase(text, '\r');
    boost::replace_all(text, "\\\n", " ");
    std::vector<std::string> lines;
    boost::split(lines, text, [](char letter) { return letter == '\n'; });
    for (const std::string& line : lines) {
      if (!isInRule_ || !line.starts_with('\t')) readLine(trimmed(line.substr(0, line.find('#'))));
    }
  }

  std::string valuesOf(std::initializer_list<const char*> names) {
    std::string values;
    for (const char* name : names) {
      if (variables_.contains(name)) values += expand(variables_.at(name)) + " ";
    }
    return values;
  }

 private:
  struct Conditional {
    bool isActive = false;
    bool isSettled = false;  ///< No later branch can be known to be taken.
  };

  void readLine(const std::string& line) {
    const auto [word, rest] = firstWordAndRest(line);
    if (word == "define" || word == "endef" || isInDefine_) {
      isInDefine_ = word != "endef";
    } else if (word == "ifeq" || word == "ifneq" || word == "ifdef" || word == "ifndef") {
      open_.push_back({.isSettled = !isActive()});
      enterBranch(line);
    } else if (word == "else" && !open_.empty()) {
      enterBranch(rest);
    } else if (word == "endif" && !open_.empty()) {
      open_.pop_back();
    } else if (line.empty() || !isActive()) {
      return;
    } else if (word == "include" || word == "-include" || word == "sinclude") {
      for (const std::string& name : splitCommand(expand(rest))) {
        if (includesLeft_-- > 0) read(readIncluded_(name));
      }
    } else {
      assign(word == "export" || word == "override" ? rest : line);
    }
  }

  bool isActive() const { return open_.empty() || open_.back().isActive; }

  void enterBranch(const std::string& condition) {
    const tribool isTaken = open_.back().isSettled ? tribool(false) : holds(condition);
    open_.back() = {.isActive = bool(isTaken), .isSettled = open_.back().isSettled || !bool(!isTaken)};
  }

  tribool holds(const std::string& condition) {
    if (condition.empty()) return true;
    const auto [word, rest] = firstWordAndRest(condition);
    if (word.ends_with("def")) {
      const auto found = variables_.find(expand(rest));
      return (found != variables_.end() && !found->second.empty()) == (word == "ifdef");
    }
    std::vector<std::string> sides;
    if (rest.starts_with('(') && rest.ends_with(')')) {
      const std::string both = rest.substr(1, rest.size() - 2);
      const size_t comma = findOutside(both, ",");
      if (comma < both.size()) sides = {both.substr(0, comma), both.substr(comma + 1)};
    } else {
      sides = splitCommand(rest);
    }
    for (std::string& side : sides) side = trimmed(expand(side));
    if (sides.size() != 2 || (sides[0] + sides[1]).find(unknown) != std::string::npos) return boost::indeterminate;
    return (sides[0] == sides[1]) == (word == "ifeq");
  }

  void assign(const std::string& line) {
    const size_t mark = findOutside(line, ":=");
    const size_t equals = line.find_first_not_of(':', mark);
    isInRule_ = mark < line.size() && (equals == std::string::npos || line[equals] != '=');
    if (mark == 0 || mark == line.size() || isInRule_) return;
    const char kind = mark < equals ? ':' : line[mark - 1];
    const bool hasPrefix = kind == '+' || kind == '?' || kind == '!';
    const std::string name = trimmed(expand(line.substr(0, mark - hasPrefix)));
    const std::string value = trimmed(line.substr(equals + 1));
    if (kind == '+' && variables_.contains(name)) {
      variables_[name] += " " + value;
    } else if (kind != '?' || !variables_.contains(name)) {
      variables_.insert_or_assign(name, kind == '!' ? std::string(1, unknown) : kind == ':' ? expand(value) : value);
    }
  }

  std::string expand(std::string_view text, int depth = 0) {
    constexpr int deepest = 20;
    bytesLeft_ -= std::ssize(text) + 1;
    if (depth > deepest || bytesLeft_ < 0) return {unknown};
    std::string result;
    for (size_t dollar = 0; (dollar = text.find('$')) < text.size() - 1 && !text.empty();) {
      result += text.substr(0, dollar);
      const bool isBracketed = text[dollar + 1] == '(' || text[dollar + 1] == '{';
      text.remove_prefix(dollar + 1 + isBracketed);
      const size_t length = isBracketed ? findOutside(text, ")}") : 1;
      const std::string name = expand(text.substr(0, length), depth + 1);
      text.remove_prefix(std::min(length + isBracketed, text.size()));
      if (name.starts_with("strip ")) {
        result += trimmed(name.substr(name.find(' ')));
      } else if (name.find_first_of(" \t:\1") != std::string::npos) {
        result += unknown;
      } else if (variables_.contains(name)) {
        result += expand(variables_.at(name), depth + 1);
      }
    }
    return result.append(text);
  }

  const ReadIncluded& readIncluded_;
  std::map<std::string, std::string> variables_;
  std::vector<Conditional> open_;
  bool isInRule_ = false;
  bool isInDefine_ = false;
  // Files may include each other, and variables may multiply each other.
  int includesLeft_ = 32;
  ptrdiff_t bytesLeft_ = 1 << 22;
};

}  // namespace

CompilerOptions optionsOfMakefile(std::string_view text, const ReadIncluded& readIncluded) {
  Reader reader(readIncluded);
  reader.read(std::string(text));
  const std::string shared = reader.valuesOf(
      {"CPPFLAGS", "CPPFLAG", "CPPOPTS", "CPPOPT", "CPPDEFS", "AM_CPPFLAGS", "DEFS", "DEFINES", "DFLAGS"});
  const std::string c = reader.valuesOf({"CC", "CFLAGS", "AM_CFLAGS"});
  const std::string cxx = reader.valuesOf({"CXX", "CXXFLAGS", "CCFLAGS", "AM_CXXFLAGS"});
  return {.c = shared + c,
          // Many C++ projects use the variables of C.
          .cxx = shared + (cxx.empty() ? c : cxx),
          .fortran = shared + reader.valuesOf({"FC", "F77", "F90", "FFLAGS", "FCFLAGS", "F90FLAGS", "FPPFLAGS",
                                               "AM_FFLAGS", "AM_FCFLAGS"})};
}

}  // namespace mpils::workspace
