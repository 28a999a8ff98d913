#include "analysis/workspace/builds/cmake_lists.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/logic/tribool.hpp>
#include <map>
#include <optional>
#include <vector>

#include "analysis/base/lexer.h"

namespace mpils::workspace {
namespace {

using boost::tribool;
using Words = std::vector<std::string>;

struct Command {
  std::string name;
  Words arguments;  ///< Without their quotes. Inner brackets are words.
};

std::string_view takeWord(std::string_view& text) {
  while (text.starts_with('#') || text.find_first_of(" \t\r\n") == 0) {
    const size_t end = text.starts_with("#[[") ? text.find("]]") : text.starts_with('#') ? text.find('\n') : 1;
    text.remove_prefix(std::min(end, text.size()));
  }
  size_t end = text.starts_with('(') || text.starts_with(')') ? 1 : 0;
  const bool isBracket = end == 1;
  for (bool isQuoted = false; !isBracket && end < text.size(); ++end) {
    if (!isQuoted && std::string_view(" \t\r\n()#").find(text[end]) != std::string_view::npos) break;
    if (text[end] == '"') isQuoted = !isQuoted;
    if (text[end] == '\\' && end + 1 < text.size()) ++end;
  }
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return word;
}

std::vector<Command> commandsIn(std::string_view text) {
  std::vector<Command> commands;
  std::string_view previous;
  for (int depth = 0; !text.empty();) {
    std::string_view word = takeWord(text);
    const int outer = depth;
    depth = std::max(0, depth + int(word == "(") - int(word == ")"));
    if (outer == 0 && depth > 0) {
      commands.push_back({lowerCase(previous)});
    } else if (depth > 0) {
      const bool isQuoted = word.size() > 1 && word.starts_with('"') && word.ends_with('"');
      commands.back().arguments.emplace_back(isQuoted ? word.substr(1, word.size() - 2) : word);
    }
    previous = word;
  }
  return commands;
}

class Reader {
 public:
  void read(std::string_view text) {
    const std::vector<Command> commands = commandsIn(text);
    const bool hasOneTarget = std::ranges::count_if(commands, [](const Command& command) {
                                return command.name == "add_executable" || command.name == "add_library";
                              }) == 1;
    open_.clear();
    for (const auto& [name, arguments] : commands) {
      if (name == "if" || name == "foreach" || name == "while" || name == "function" || name == "macro")
        open_.push_back({.isSettled = name != "if" || !isPossible(), .isInSureCode = isSure()});
      if (open_.empty() || !steer(name, arguments)) apply(name, expanded(arguments), hasOneTarget);
    }
  }

  CompilerOptions options() {
    const auto with = [&](const char* name) { return definitions_ + variables_[name].value_or(""); };
    return {with("CMAKE_C_FLAGS"), with("CMAKE_CXX_FLAGS"), with("CMAKE_Fortran_FLAGS")};
  }

 private:
  struct Block {
    bool isPossible = false;
    bool isSure = false;
    bool isSettled = false;     ///< An earlier branch was surely taken.
    bool isInSureCode = false;  ///< The block is reached, and no earlier branch may have been taken.
  };

  bool isPossible() const { return open_.empty() || open_.back().isPossible; }
  bool isSure() const { return open_.empty() || open_.back().isSure; }

  /// False if the command has no part in blocks.
  bool steer(const std::string& name, const Words& arguments) {
    if (name.starts_with("end")) {
      open_.pop_back();
    } else if (name == "if" || name == "elseif" || name == "else") {
      Block& block = open_.back();
      const tribool isTaken = block.isSettled ? tribool(false) : name == "else" ? tribool(true) : holds(arguments);
      block = {.isPossible = !bool(!isTaken),
               .isSure = block.isInSureCode && bool(isTaken),
               .isSettled = block.isSettled || bool(isTaken),
               .isInSureCode = block.isInSureCode && bool(!isTaken)};
    } else {
      return false;
    }
    return true;
  }

  /// A variable that no file sets may come from a module or the platform.
  tribool holds(std::span<const std::string> condition) const {
    constexpr size_t longest = 32;
    if (condition.size() > longest || std::ranges::count(condition, "(") > 0) return boost::indeterminate;
    for (const std::string_view connective : {"OR", "AND"}) {
      const size_t at = std::ranges::find(condition, connective) - condition.begin();
      if (at == condition.size()) continue;
      const tribool left = holds(condition.first(at)), right = holds(condition.subspan(at + 1));
      return connective == "OR" ? left || right : left && right;
    }
    if (!condition.empty() && condition.front() == "NOT") return !holds(condition.subspan(1));
    const auto found = condition.empty() ? variables_.end() : variables_.find(condition.front());
    if (found == variables_.end() || !found->second) return boost::indeterminate;
    if (condition.size() == 3 && condition[1] == "STREQUAL") return *found->second == condition[2];
    if (condition.size() > 1) return boost::indeterminate;
    return std::ranges::count(Words{"", "0", "OFF", "NO", "N", "FALSE"}, upperCase(*found->second)) == 0;
  }

  /// A word with a variable that isn't known keeps its dollar sign.
  Words expanded(Words words) const {
    constexpr size_t longest = 1 << 16;
    for (std::string& word : words) {
      for (size_t at = word.size(); at > 0 && (at = word.rfind("${", at - 1)) != std::string::npos;) {
        const size_t end = std::min(word.find('}', at), word.size());
        const auto found = variables_.find(word.substr(at + 2, end - at - 2));
        if (found != variables_.end() && found->second && word.size() + found->second->size() < longest)
          word.replace(at, end + 1 - at, *found->second);
      }
    }
    return words;
  }

  void apply(const std::string& name, const Words& arguments, bool hasOneTarget) {
    if (arguments.empty() || !isPossible()) return;
    const auto cache = std::find(arguments.begin() + 1, arguments.end(), "CACHE");
    const bool isDefault = name == "option" || (name == "set" && cache != arguments.end());
    if (isDefault && variables_.contains(arguments[0])) return;
    if (name == "option") set(arguments[0], arguments.size() > 2 ? arguments[2] : "OFF");
    if (name == "set") set(arguments[0], boost::join(Words(arguments.begin() + 1, cache), " "));
    if (!isSure() || (name.starts_with("target_") && !hasOneTarget)) return;
    const bool namesMacros = name.ends_with("_compile_definitions");
    if (!namesMacros && name != "add_definitions" && !name.ends_with("_compile_options")) return;
    for (const std::string& word : std::span(arguments).subspan(name.starts_with("target_") ? 1 : 0)) {
      if (word == "PUBLIC" || word == "PRIVATE" || word == "INTERFACE") continue;
      definitions_ += (namesMacros && !word.starts_with("-D") ? "-D" : "") + word + " ";
    }
  }

  void set(const std::string& name, const std::string& value) {
    // Flags are nearly always added to, so those that are there stay.
    if (isSure() || !name.ends_with("_FLAGS")) variables_[name] = isSure() ? std::optional(value) : std::nullopt;
  }

  std::map<std::string, std::optional<std::string>> variables_;  ///< Empty if it may have been set.
  std::vector<Block> open_;
  std::string definitions_;
};

}  // namespace

CompilerOptions optionsOfCMakeLists(std::span<const std::string> texts) {
  Reader reader;
  for (const std::string& text : texts) reader.read(text);
  return reader.options();
}

}  // namespace mpils::workspace
