#include "analysis/workspace/settings.h"

#include <algorithm>

#include "analysis/base/files.h"
#include "analysis/base/finding_names.h"
#include "analysis/base/paths.h"
#include "analysis/base/spelling.h"
#include "analysis/mpi/constant.h"
#include "analysis/workspace/flags.h"
#include "analysis/workspace/toml.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void reject(const toml::source_region& place, std::string_view reason) {
  throw InputError((place.path ? *place.path : "") + ":" + std::to_string(place.begin.line) + ": " +
                   std::string(reason));
}

template <class T>
const auto& expect(const toml::node& node, std::string_view expected) {
  const auto* value = node.as<T>();
  if (!value) reject(node.source(), "expected " + std::string(expected));
  return *value;
}

void requireKnown(const toml::key& key, std::string_view kind, const std::vector<std::string_view>& known) {
  if (std::ranges::find(known, key.str()) == known.end()) reject(key.source(), describeUnknown(kind, key.str(), known));
}

std::vector<std::string> stringsOf(const toml::node& node) {
  std::vector<std::string> strings;
  for (const toml::node& element : expect<toml::array>(node, "a list of strings")) {
    strings.push_back(*expect<std::string>(element, "a string"));
  }
  return strings;
}

int rankCountOf(const toml::node& node) {
  const int64_t count = *expect<int64_t>(node, "a rank count");
  if (count < 1 || count > maxRankCount)
    reject(node.source(), "a rank count must be from 1 to " + std::to_string(maxRankCount));
  return static_cast<int>(count);
}

std::vector<int> rankCountsOf(const toml::node& node) {
  std::vector<int> counts;
  for (const toml::node& element : expect<toml::array>(node, "a list of rank counts, such as [2, 4]"))
    counts.push_back(rankCountOf(element));
  return counts;
}

/// `start` lies within `root`, and so must the result.
fs::path existingPathOf(const toml::node& node, const fs::path& start, const fs::path& root) {
  const fs::path path = normalisedPath(start / *expect<std::string>(node, "a path")).str();
  if (!isWithin(withoutLinks(path).native(), withoutLinks(root).native()))
    reject(node.source(), "a run's files must lie in the folder of " + std::string(settingsFileName));
  if (std::error_code ignored; !fs::exists(path, ignored)) reject(node.source(), "there is no " + path.native());
  return path;
}

RunSettings runOf(const toml::node& node, const fs::path& root) {
  const toml::table& table = expect<toml::table>(node, "a [[run]] table");
  for (const auto& [key, value] : table) requireKnown(key, "key", {"program", "ranks", "args", "folder", "stdin"});
  RunSettings run{.folder = root};
  if (const toml::node* program = table.get("program")) run.program = existingPathOf(*program, root, root);
  if (const toml::node* ranks = table.get("ranks")) run.rankCount = rankCountOf(*ranks);
  if (const toml::node* arguments = table.get("args")) run.arguments = stringsOf(*arguments);
  if (const toml::node* folder = table.get("folder")) run.folder = existingPathOf(*folder, root, root);
  if (const toml::node* input = table.get("stdin")) run.standardInput = existingPathOf(*input, run.folder, root);
  return run;
}

int mpiVersionOf(const toml::node& node) {
  constexpr std::string_view expected = R"(a version of the MPI standard, such as "3.1")";
  const std::string& text = *expect<std::string>(node, expected);
  const auto isDigit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (text.size() != 3 || !isDigit(text[0]) || text[0] == '0' || text[1] != '.' || !isDigit(text[2]))
    reject(node.source(), "expected " + std::string(expected));
  return 10 * (text[0] - '0') + (text[2] - '0');
}

const mpi::Routine& routineOf(const toml::node& node) {
  const std::string& name = *expect<std::string>(node, "the name of an MPI routine");
  if (const mpi::Routine* routine = mpi::findRoutine(name)) return *routine;
  std::vector<std::string_view> known;
  for (const mpi::Routine& routine : mpi::routines()) known.push_back(routine.name);
  reject(node.source(), describeUnknown("MPI routine", name, known));
}

Wrapper::Argument argumentOf(const toml::node& node) {
  using Kind = Wrapper::Argument::Kind;
  if (const auto* number = node.as_integer()) return {Kind::Integer, number->get()};
  const std::string& text = *expect<std::string>(node, R"(a number, an MPI constant, "$1" or "?")");
  if (text == "?") return {Kind::Unknown};
  if (const int position = text.starts_with('$') ? std::atoi(text.c_str() + 1) : 0; position > 0) {  // NOLINT
    return {Kind::Passed, position - 1};
  }
  if (const mpi::Constant* constant = mpi::findConstant(text)) return {Kind::Constant, constant->id};
  std::vector<std::string_view> known;
  for (const mpi::Constant& constant : mpi::constants()) known.push_back(constant.name);
  reject(node.source(), describeUnknown("MPI constant", text, known));
}

Wrapper wrapperOf(std::string_view name, const toml::node& node) {
  const toml::table* table = node.as_table();
  if (!table) return {.name = std::string(name), .routine = routineOf(node).id};
  for (const auto& [key, value] : *table) requireKnown(key, "key", {"calls", "arguments"});
  if (!table->contains("calls") || !table->contains("arguments")) {
    reject(node.source(), "a wrapper needs both 'calls' and 'arguments'");
  }
  const mpi::Routine& routine = routineOf(table->at("calls"));
  Wrapper wrapper{.name = std::string(name), .routine = routine.id};
  for (const toml::node& element : expect<toml::array>(table->at("arguments"), "a list of arguments")) {
    wrapper.arguments.push_back(argumentOf(element));
  }
  if (wrapper.arguments.size() != routine.parameters.size()) {
    reject(node.source(), std::string(routine.name) + " takes " + std::to_string(routine.parameters.size()) +
                              " arguments, not counting ierror");
  }
  return wrapper;
}

void applySetting(const toml::key& key, const toml::node& value, Settings& settings) {
  requireKnown(key, "key",
               {"ranks", "flags", "build-dir", "exclude", "model", "mpi-version", "rules", "wrappers", "run"});
  if (key == "ranks") settings.rankCounts = rankCountsOf(value);
  if (key == "flags") settings.flags = usableFlags(stringsOf(value), settings.folder);
  if (key == "build-dir") settings.buildFolder = settings.folder / *expect<std::string>(value, "a folder");
  if (key == "exclude") settings.excluded = stringsOf(value);
  if (key == "model") settings.useModel = *expect<bool>(value, "true or false");
  if (key == "mpi-version") mpiVersionOf(value);
  if (key == "rules") {
    for (const auto& [rule, isOn] : expect<toml::table>(value, "a [rules] table")) {
      requireKnown(rule, "rule", switchNames());
      settings.switches.emplace(rule.str(), *expect<bool>(isOn, "true or false"));
    }
  }
  if (key == "run") {
    for (const toml::node& run : expect<toml::array>(value, "[[run]] tables"))
      settings.runs.push_back(runOf(run, settings.folder));
  }
  if (key == "wrappers") {
    for (const auto& [name, wrapper] : expect<toml::table>(value, "a [wrappers] table")) {
      settings.wrappers.push_back(wrapperOf(name.str(), wrapper));
    }
  }
}

}  // namespace

std::optional<int> givenMpiVersion(const Settings& settings) {
  const toml::table table = toml::parse(settings.text);
  return table.contains("mpi-version") ? std::optional(mpiVersionOf(table.at("mpi-version"))) : std::nullopt;
}

const Settings& Settings::nearestTo(Name path) const {
  const auto found = std::find_if(nested.rbegin(), nested.rend(),
                                  [&](const Settings& each) { return isWithin(path.str(), each.folder.native()); });
  return found == nested.rend() ? *this : *found;
}

bool Settings::isEnabled(const Finding& finding) const {
  const auto& chosen = nearestTo(finding.location.path).switches;
  for (const std::string& name : {nameOf(finding.rule), std::string(nameOf(finding.family))}) {
    if (const auto found = chosen.find(name); found != chosen.end()) return found->second;
  }
  return true;
}

std::vector<std::string_view> switchNames() {
  std::vector<std::string_view> names(familyNames.begin(), familyNames.end());
  names.insert(names.end(), ruleNames.begin(), ruleNames.end());
  return names;
}

Settings parseSettings(std::string_view text, const fs::path& file) {
  Settings settings{.folder = file.parent_path(), .text = std::string(text)};
  try {
    const toml::table table = toml::parse(text, file.string());
    for (const auto& [key, value] : table) applySetting(key, value, settings);
  } catch (const toml::parse_error& error) {
    reject(error.source(), error.description());
  }
  return settings;
}

Settings findSettings(const fs::path& folder) {
  for (fs::path at = folder;; at = at.parent_path()) {
    const fs::path path = at / settingsFileName;
    if (std::error_code ignored; fs::exists(path, ignored)) {
      const File file = Disk().read(Name(path.native()));
      if (!file.text) throw InputError(path.native() + ": " + file.problem);
      return parseSettings(file.text->bytes(), path);
    }
    if (!at.has_relative_path()) return {};
  }
}

}  // namespace mpils::workspace
