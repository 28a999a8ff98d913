#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <utility>

#include "analysis/base/files.h"
#include "analysis/base/finding_names.h"
#include "analysis/base/spelling.h"
#include "analysis/rules/rule.h"
#include "analysis/workspace/settings.h"
#include "server/cli/commands.h"

namespace mpils::cli {
namespace {

/// Without the blank lines that a raw string has around it.
std::string_view trimmed(std::string_view text) {
  while (text.starts_with('\n')) text.remove_prefix(1);
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

void printIndented(std::string_view text) {
  std::istringstream lines{std::string(trimmed(text))};
  for (std::string line; std::getline(lines, line);) std::cout << (line.empty() ? "" : "    ") << line << '\n';
}

void printBody(const rules::Rule& rule) {
  std::cout << trimmed(rule.what) << "\n\n" << trimmed(rule.why) << "\n\n";
  if (!trimmed(rule.example).empty()) {
    printIndented(rule.example);
    std::cout << '\n';
  }
  std::cout << "Fix: " << trimmed(rule.remedy) << '\n';
}

std::vector<const rules::Rule*> rulesOf(std::string_view family) {
  std::vector<const rules::Rule*> members;
  for (const rules::Rule& rule : rules::allRules()) {
    if (nameOf(rule.family) == family) members.push_back(&rule);
  }
  return members;
}

void listFamily(std::string_view family) {
  std::cout << family << '\n';
  for (const rules::Rule* rule : rulesOf(family)) {
    std::cout << "  " << std::left << std::setw(28) << nameOf(rule->id) << ' ' << trimmed(rule->what) << '\n';
  }
}

}  // namespace

ExitStatus explain(const std::string& name) {
  if (name.empty()) {
    std::ranges::for_each(familyNames, listFamily);
  } else if (const auto id = ruleNamed(name)) {
    const rules::Rule* rule = &rules::ruleOf(*id);
    std::cout << nameOf(rule->id) << " (" << nameOf(rule->family) << ")\n\n";
    printBody(*rule);
  } else if (std::ranges::count(familyNames, name) > 0) {
    listFamily(name);
  } else {
    throw InputError(describeUnknown("rule", name, workspace::switchNames()));
  }
  return Clean;
}

ExitStatus printRuleReference() {
  std::cout << "# Rules\n\nGenerated from the rules' own files by `./dev run explain --markdown > docs/rules.md`.\n"
               "`mpils explain RULE` prints one entry.\n\n| Family | Rules |\n|---|---|\n";
  for (const std::string_view family : familyNames) {
    std::cout << "| " << family << " |";
    for (const char* separator = " "; const rules::Rule* rule : rulesOf(family)) {
      std::cout << std::exchange(separator, ", ") << '[' << nameOf(rule->id) << "](#" << nameOf(rule->id) << ')';
    }
    std::cout << " |\n";
  }
  for (const std::string_view family : familyNames) {
    std::cout << "\n## " << family << '\n';
    for (const rules::Rule* rule : rulesOf(family)) {
      std::cout << "\n### " << nameOf(rule->id) << "\n\n";
      printBody(*rule);
    }
  }
  return Clean;
}

}  // namespace mpils::cli
