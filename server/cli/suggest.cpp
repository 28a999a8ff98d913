#include <boost/algorithm/string/join.hpp>
#include <cmath>
#include <iostream>

#include "analysis/base/paths.h"
#include "inference/assistant/assistant.h"
#include "protocol/encoding.h"
#include "protocol/json.h"
#include "server/cli/commands.h"
#include "server/cli/onefile.h"
#include "server/cli/terminal.h"
#include "server/reports/formats.h"
#include "server/reports/json.h"

namespace mpils::cli {
namespace {

using protocol::Json;

void printJson(const std::vector<model::Suggestion>& suggestions, const Files& files) {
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
    std::cout << path << ':' << suggestion.line << ": " << protocol::printable(call) << "  ["
              << (suggestion.isVerified ? "verified by the checker"
                                        : std::to_string(std::lround(100 * suggestion.confidence)) + "%")
              << "]\n";
  }
}

void apply(const model::Mending& mending, const Files& files, Name path, const std::string& shown) {
  if (!mending.text) {
    std::cerr << shown << " is unchanged: " << protocol::printable(mending.reason) << ".\n";
    return;
  }
  replaceFile(path, *files.read(path).text, mending.text->bytes());
  std::cerr << "Changed " << shown << ": inserted " << mending.callCount
            << (mending.callCount == 1 ? " call" : " calls")
            << " that the checker shows to be needed, and no others. Check the arguments.\n";
}

}  // namespace

ExitStatus suggest(const SuggestArguments& arguments) {
  ide::Driver driver(arguments.options);
  const Name path = normalisedPath(arguments.path);
  const auto snapshot = analyseOneFile(driver, path);
  const std::string shown = protocol::printable(reports::displayPath(path));
  const ide::FileReport& report = *snapshot->report(path);
  if (report.status == ide::Status::Failed) throw InputError(shown + ": " + report.notes.back());

  model::Assistant assistant(driver, complain);
  const std::vector<model::Suggestion> suggestions = assistant.suggest(*snapshot, path);
  if (arguments.format == "json") {
    printJson(suggestions, *snapshot->files);
  } else {
    printText(suggestions, shown);
  }
  // Only this analysis also follows code without MPI.
  const auto whole = driver.analyse(
      {.targets = ide::groupByProject({&path, 1}).front(), .earlier = snapshot, .needsAllDefinitions = true});
  if (model::isSerial(*whole, path, suggestions)) {
    std::cerr << shown << (arguments.apply ? " is unchanged: it" : "")
              << " seems to be serial, and added calls would not divide its work. `mpils parallelize` does that.\n";
  } else if (arguments.apply) {
    apply(assistant.mend(whole, path), *whole->files, path, shown);
  }
  return Clean;
}

}  // namespace mpils::cli
