#include "tests/compare/results.h"

#include <sys/resource.h>

#include <boost/algorithm/string/trim.hpp>
#include <cstring>
#include <format>

#include "measure/profile/system.h"
#include "tests/support/run.h"

namespace mpils::compare {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their arguments' namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, failure, seconds, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Results, checkArguments, projects)
// NOLINTEND(misc-use-internal-linkage)

namespace {

using protocol::Json;

constexpr int highestStatusOfCheck = 2;
constexpr int timeoutStatus = 124;
constexpr int signalStatus = 128;

double secondsOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) { return static_cast<double>(time.tv_sec) + 1e-6 * time.tv_usec; };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

std::string failureOf(const test::Outcome& outcome, int timeoutSeconds) {
  if (outcome.status == timeoutStatus) return std::format("timed out after {} s", timeoutSeconds);
  const std::string errors = boost::trim_copy(outcome.errors);
  const std::string lastWords = errors.empty() ? "" : ": " + errors.substr(errors.rfind('\n') + 1);
  if (outcome.status > signalStatus)
    return std::format("crashed ({}){}", strsignal(outcome.status - signalStatus), lastWords);
  return std::format("ended with status {} and no report{}", outcome.status, lastWords);
}

}  // namespace

Run runCheck(const std::string& mpils, const std::string& project, const std::vector<std::string>& arguments,
             int timeoutSeconds) {
  const test::Scratch cache;
  std::vector<std::string> command{"MPILS_CACHE=" + cache.folder(), "timeout", "--foreground"};
  command.insert(command.end(), {std::to_string(timeoutSeconds), mpils, "check", ".", "--format", "json"});
  command.insert(command.end(), arguments.begin(), arguments.end());
  const double before = secondsOfChildren();
  const test::Outcome outcome = test::run(command, project);

  Run run{.seconds = secondsOfChildren() - before};
  const Json report = protocol::parseJson(outcome.output).value_or(Json());
  if (outcome.status <= highestStatusOfCheck && report.contains("files")) {
    run.files = report["files"];
  } else {
    run.failure = failureOf(outcome, timeoutSeconds);
  }
  return run;
}

Results loadResults(const std::string& path) {
  try {
    return Json::parse(profile::readFile(path)).get<Results>();
  } catch (const Json::exception&) {
    throw std::runtime_error(path + " is neither a program nor saved results");
  }
}

void saveResults(const std::string& path, const Results& results) {
  profile::writeFile(path, protocol::serialise(results));
}

}  // namespace mpils::compare
