#include <catch2/catch_test_macros.hpp>
#include <map>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "analysis/rules/rule.h"
#include "protocol/json.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using protocol::Json;

/// The sections of fixtures/examples.txt, by each name in their headings.
std::map<std::string, std::string> readSurroundings() {
  std::map<std::string, std::string> sections;
  std::vector<std::string> names;
  std::istringstream lines(readFile("tests/server/fixtures/examples.txt"));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("== ")) {
      std::istringstream heading(line.substr(3));
      names.assign(std::istream_iterator<std::string>(heading), {});
    } else {
      for (const std::string& name : names) sections[name] += line + '\n';
    }
  }
  return sections;
}

std::string filled(std::string text, std::string_view hole, std::string_view filling) {
  const size_t at = text.find(hole);
  return at == std::string::npos ? text : text.replace(at, hole.size(), filling);
}

SourceFile programFor(const rules::Rule& rule, std::string_view example) {
  static const std::map<std::string, std::string> sections = readSurroundings();
  const std::string name(nameOf(rule.id));
  const std::string extension = rule.example.find("call ") == std::string_view::npos ? ".c" : ".f90";
  const auto own = sections.find(name);
  std::string text = own == sections.end() ? "EXAMPLE" : own->second;
  if (text.find("#include") == std::string::npos) text = filled(sections.at(extension), "EXAMPLE", text);
  return {name + "/main" + extension, filled(text, "EXAMPLE", example)};
}

/// The report on each rule's program, by the name of its file.
std::map<std::string, Json> checkAll(bool withExamples) {
  const Scratch scratch;
  for (const rules::Rule& rule : rules::allRules()) {
    const auto [name, text] = programFor(rule, withExamples ? rule.example : "");
    scratch.write(name, text);
  }
  const Outcome outcome = run({siblingPath("mpils"), "check", ".", "--no-fixes", "--format", "json"}, scratch.folder());
  INFO(outcome.errors);
  std::map<std::string, Json> reports;
  const Json output = Json::parse(outcome.output);
  for (const Json& file : output.at("files")) reports[file.at("path")] = file;
  return reports;
}

bool shows(const Json& report, const rules::Rule& rule) {
  const Json& found = report.at("diagnostics");
  return std::any_of(found.begin(), found.end(), [&](const Json& each) { return each.at("rule") == nameOf(rule.id); });
}

TEST_CASE("Every example in the rule reference shows its rule") {
  const auto with = checkAll(true);
  const auto without = checkAll(false);
  for (const rules::Rule& rule : rules::allRules()) {
    const auto [name, text] = programFor(rule, rule.example);
    INFO(with.at(name).dump());
    for (const Json& note : with.at(name).at("notes"))
      CHECK(note.get<std::string>().find("not checked") != std::string::npos);
    CHECK_FALSE(shows(without.at(name), rule));
    // Which programs the model suspects changes with its weights, so its examples need only be valid programs.
    if (!nameOf(rule.id).starts_with("suspected-")) CHECK(shows(with.at(name), rule));
  }
}

}  // namespace
}  // namespace mpils::test
