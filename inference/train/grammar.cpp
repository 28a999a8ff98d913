#include "inference/train/grammar.h"

#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <set>
#include <sstream>

#include "inference/network/weights.h"

namespace mpils::inference {
namespace {

constexpr int maxDepth = 60;

bool isWordPart(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; }

bool mentions(std::string_view line, const std::string& word) {
  for (size_t at = line.find(word); at != std::string::npos; at = line.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !isWordPart(line[at - 1])) && (end == line.size() || !isWordPart(line[end]))) return true;
  }
  return false;
}

/// The parts of `{a|b}`, whose opening brace `text` starts with. Moves `text` past it.
std::vector<std::string_view> takeGroup(std::string_view& text) {
  std::vector<std::string_view> parts;
  size_t start = 1;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += (text[at] == '{') - (text[at] == '}');
    if (depth > 1 || (depth == 1 && text[at] != '|')) continue;
    parts.push_back(text.substr(start, at - start));
    start = at + 1;
    if (depth > 0) continue;
    text.remove_prefix(start);
    return parts;
  }
  throw FileError("the grammar has a brace that isn't closed: " + std::string(text.substr(0, 40)));
}

class Derivation {
 public:
  Derivation(const Grammar& grammar, bool isProgram, Random& random)
      : grammar_(grammar), isProgram_(isProgram), random_(random) {}

  std::string function(const std::string& name) {
    std::istringstream body(boost::replace_all_copy(expand(isProgram_ ? "@{program}" : "@{routine}", 0), " ;; ", "\n"));
    const double lateShare = random_.chance(0.45) ? 0.8 : 0;
    std::string parameters = isProgram_ ? "int argc, char **argv" : "";
    std::vector<std::string> statements{""};
    int depth = 0;
    for (std::string line; std::getline(body, line);) {
      if (line.find_first_not_of(' ') == std::string::npos) continue;
      if (depth == 0 && !line.starts_with("else")) statements.emplace_back();
      statements.back() += line + "\n";
      depth += static_cast<int>(std::ranges::count(line, '{') - std::ranges::count(line, '}'));
    }
    // Backwards, so that what a declaration mentions comes to stand before it.
    for (auto variable = variables_.rbegin(); variable != variables_.rend(); ++variable) {
      const auto first =
          std::ranges::find_if(statements, [&](const std::string& text) { return mentions(text, variable->name); });
      if (first == statements.end()) continue;
      if (variable->isParameter) {
        parameters += (parameters.empty() ? "" : ", ") + variable->declaration;
      } else {
        (random_.chance(lateShare) ? *first : statements.front()).insert(0, variable->declaration + ";\n");
      }
    }
    std::string text = "int " + name + "(" + (parameters.empty() ? "void" : parameters) + ") {\n";
    for (const std::string& statement : statements) text += statement;
    return text + "}\n";
  }

 private:
  struct Variable {
    std::string name, declaration;
    bool isParameter;
  };

  std::string expand(std::string_view text, int depth) {
    if (depth > maxDepth) throw FileError("the grammar has a rule that never ends");
    std::string result;
    while (!text.empty()) {
      const char mark = text.front();
      text.remove_prefix(1);
      if (mark == '$') {
        const auto length = static_cast<size_t>(
            std::ranges::find_if_not(text, [](unsigned char each) { return std::isalnum(each); }) - text.begin());
        result += lasting(std::string(text.substr(0, length)), depth);
        text.remove_prefix(length);
      } else if (mark == '?' && text.starts_with('{')) {
        result += expand(random_.oneOf(takeGroup(text)), depth + 1);
      } else if (mark == '@' && text.starts_with('{')) {
        result += apply(takeGroup(text), depth + 1);
      } else {
        result += mark;
      }
    }
    return result;
  }

  std::string apply(const std::vector<std::string_view>& parts, int depth) {
    const std::string name = expand(parts.front(), depth);
    if (name == "scene")
      std::erase_if(drawn_, [](const auto& entry) { return std::islower(static_cast<unsigned char>(entry.first[0])); });
    std::string text = random_.oneOf(grammar_.rule(name).choices);
    for (size_t index = 1; index < parts.size(); ++index)
      boost::replace_all(text, "#" + std::to_string(index), expand(parts[index], depth));
    return expand(text, depth);
  }

  std::string lasting(const std::string& name, int depth) {
    if (const auto known = drawn_.find(name); known != drawn_.end()) return known->second;
    const Grammar::Rule& rule = grammar_.rule(name);
    // The first choices of a list are the commonest.
    const size_t count = rule.choices.size();
    std::string text = expand(
        rule.choices[random_.chance(0.5) ? random_.below(count) : random_.below(random_.below(count) + 1)], depth + 1);
    if (!rule.declaration.empty()) {
      while (!taken_.insert(text).second) text += "2";
      std::string declaration = boost::replace_all_copy(expand(rule.declaration, depth + 1), "%", text);
      variables_.push_back({text, std::move(declaration), rule.isGiven && !isProgram_});
    }
    return drawn_[name] = text;
  }

  const Grammar& grammar_;
  const bool isProgram_;
  Random& random_;
  std::map<std::string, std::string> drawn_;
  std::set<std::string> taken_;
  std::vector<Variable> variables_;
};

}  // namespace

Grammar::Grammar(std::string_view text) {
  std::istringstream lines{std::string(text)};
  Rule* open = nullptr;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with("//")) continue;
    if (line.starts_with("| ") && open) {
      open->choices.push_back(line.substr(2));
    } else if (line.starts_with("  ") && open && !open->choices.empty()) {
      open->choices.back() += "\n" + line.substr(line.find_first_not_of(' '));
    } else {
      const size_t colon = line.find(':');
      if (colon == std::string::npos) throw FileError("the grammar has a line that starts no rule: " + line);
      const size_t nameEnd = line.find_first_of(" :");
      open = &rules_[line.substr(0, nameEnd)];
      open->isGiven = line[nameEnd + 1] == '<';
      if (nameEnd + 3 < colon) open->declaration = line.substr(nameEnd + 3, colon - nameEnd - 3);
      std::istringstream words(line.substr(colon + 1));
      for (std::string word; words >> word;) open->choices.push_back(word);
    }
  }
}

const Grammar::Rule& Grammar::rule(const std::string& name) const {
  const auto found = rules_.find(name);
  if (found == rules_.end() || found->second.choices.empty()) throw FileError("the grammar has no rule " + name);
  return found->second;
}

std::string Grammar::write(const std::string& name, bool isProgram, Random& random) const {
  return Derivation(*this, isProgram, random).function(name);
}

}  // namespace mpils::inference
