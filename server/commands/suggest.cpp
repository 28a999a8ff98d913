#include <boost/algorithm/string/join.hpp>
#include <cmath>
#include <iostream>

#include "analysis/project/paths.h"
#include "protocol/json.h"
#include "server/commands/commands.h"
#include "server/commands/onefile.h"
#include "server/commands/terminal.h"
#include "server/model/assistant.h"
#include "server/reports/formats.h"
#include "server/reports/json.h"

namespace mpils::commands {
namespace {

using protocol::Json;

void printJson(const std::vector<model::Suggestion>& suggestions, const driver::Files& files) {
  Json list = Json::array();
  for (const model::Suggestion& suggestion : suggestions) {
    list.push_back({{"line", suggestion.line},
                    {"function", suggestion.function},
                    {"arguments", suggestion.arguments},
                    {"confidence", std::round(suggestion.confidence * 1000) / 1000},
                    {"verified", suggestion.isVerified},
                    {"edits", reports::editsToJson(files, suggestion.edits)}});
  }
  std::cout << protocol::serialise({{"version", 1}, {"suggestions", std::move(list)}}, 2) << '\n';
}

void printText(const std::vector<model::Suggestion>& suggestions, const std::string& path) {
  if (suggestions.empty()) std::cout << "No call seems to be missing.\n";
  for (const model::Suggestion& suggestion : suggestions) {
    const std::string call = suggestion.function + "(" + boost::join(suggestion.arguments, ", ") + ")";
    std::cout << path << ':' << suggestion.line << ": " << reports::printable(call) << "  ["
              << (suggestion.isVerified ? "verified by the checker"
                                        : std::to_string(std::lround(100 * suggestion.confidence)) + "%")
              << "]\n";
  }
}

void apply(const std::vector<Edit>& edits, const driver::Files& files) {
  const auto changes = driver::applyEdits(files, edits);
  if (!changes) throw driver::InputError("the suggestions overlap, so nothing was changed");
  if (changes->empty()) std::cerr << "No suggestion is likely enough to apply.\n";
  for (const auto& [path, text] : *changes) {
    driver::replaceFile(path, *files.read(path).text, text->bytes());
    std::cerr << "Changed " << reports::printable(reports::displayPath(path)) << ".\n";
  }
}

}  // namespace

ExitStatus suggest(const SuggestArguments& arguments) {
  driver::Driver driver(arguments.options);
  const Name path = project::normalisedPath(arguments.path);
  const auto snapshot = analyseOneFile(driver, path);
  const std::string shown = reports::printable(reports::displayPath(path));
  const driver::FileReport& report = *snapshot->report(path);
  if (report.status == driver::Status::Failed) throw driver::InputError(shown + ": " + report.notes.back());

  model::Assistant assistant(driver, complain);
  const model::Restoration restoration = assistant.suggest(*snapshot, path);
  if (arguments.format == "json") {
    printJson(restoration.suggestions, *snapshot->files);
  } else {
    printText(restoration.suggestions, shown);
  }
  if (arguments.apply) apply(restoration.edits, *snapshot->files);
  return Clean;
}

}  // namespace mpils::commands
