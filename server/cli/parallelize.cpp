#include "server/cli/parallelize.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "analysis/base/paths.h"
#include "analysis/ide/features/distribution.h"
#include "measure/profile/system.h"
#include "protocol/encoding.h"
#include "server/cli/onefile.h"
#include "server/reports/formats.h"

namespace mpils::cli {
namespace {

std::string shownName(Name path) { return protocol::printable(reports::displayPath(path)); }

/// Also by way of a link, and for the headers and modules that the input reads.
void protectInputs(const std::string& output, const ide::Snapshot& snapshot) {
  std::vector<Name> inputs;
  for (const auto& [path, source] : snapshot.sources.all()) {
    inputs.push_back(path);
    if (source.unit) inputs.insert(inputs.end(), source.unit->includes.begin(), source.unit->includes.end());
  }
  for (const Name input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(output, input.str(), missing))
      throw InputError(shownName(input) + " is an input, and is never overwritten: give -o another name");
  }
}

}  // namespace

ExitStatus parallelizeFile(const ParallelizeArguments& arguments) {
  ide::Driver driver(arguments.options);
  const Name path = normalisedPath(arguments.path);
  const auto snapshot = analyseOneFile(driver, path);
  const std::string shown = shownName(path);
  const ide::FileReport& report = *snapshot->report(path);
  if (report.status == ide::Status::Failed) throw InputError(shown + ": " + report.notes.back());

  const auto [outcome, serial, text] =
      features::distribute(driver, {.targets = ide::groupByProject({&path, 1}).front(), .earlier = snapshot}, path);
  if (!arguments.output.empty()) protectInputs(arguments.output, *serial);
  for (const std::string& reason : outcome.refusals)
    std::cerr << shown << ": refused: " << protocol::printable(reason) << '\n';
  if (!text) {
    for (const std::string& note : serial->report(path)->notes)
      std::cerr << shown << ": note: " << protocol::printable(note) << '\n';
    return Findings;
  }
  if (arguments.output.empty())
    std::cout << text->bytes();
  else
    profile::writeFile(arguments.output, text->bytes());
  const Text input = serial->files->read(path).text;
  for (const auto& [where, remark] : outcome.loops)
    std::cerr << shown << ':' << input->lineOf(where.begin) << ": " << protocol::printable(remark) << '\n';
  for (const std::string& note : outcome.notes) std::cerr << "note: " << protocol::printable(note) << '\n';
  if (!arguments.output.empty()) std::cerr << "Wrote " << protocol::printable(arguments.output) << ".\n";
  return Clean;
}

}  // namespace mpils::cli
