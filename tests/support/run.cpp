#include "tests/support/run.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/scope/unique_fd.hpp>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "analysis/base/paths.h"
#include "analysis/base/spawn.h"

namespace mpils::test {

pid_t start(const std::vector<std::string>& command, const std::string& folder, int input, int output, int errors) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> words{"env", "-C", folder, std::string("PATH=" TOOLS_FOLDER ":") + (path ? path : ""),
                                 "MPILS_CACHE="};
  words.insert(words.end(), command.begin(), command.end());
  return spawn(
      {.arguments = words, .descriptors = {{input, STDIN_FILENO}, {output, STDOUT_FILENO}, {errors, STDERR_FILENO}}});
}

int waitFor(pid_t process) {
  const int status = awaitExit(process);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Outcome run(const std::vector<std::string>& command, const std::string& folder) {
  const Scratch streams({{"input", ""}, {"output", ""}, {"errors", ""}});
  const auto opened = [&](const char* name) {
    return boost::scope::unique_fd(open(streams.path(name).c_str(), O_RDWR | O_CLOEXEC));
  };
  const int status =
      waitFor(start(command, folder, opened("input").get(), opened("output").get(), opened("errors").get()));
  return {status, readFile(streams.path("output")), readFile(streams.path("errors"))};
}

MpiProgram::MpiProgram(const std::vector<SourceFile>& files) : scratch_(files) {
  std::vector<std::string> command{"mpicc", "-o", "program", "-I."};
  for (const SourceFile& file : files) {
    if (!isSourceFile(file.name)) continue;
    const Language language = *languageOf(file.name);
    if (language != Language::C) command[0] = isFortran(language) ? "mpifort" : "mpicxx";
    command.push_back(file.name);
  }
  // Calls through mpif.h pass buffers of different types to one routine.
  if (command[0] == "mpifort") command.emplace_back("-fallow-argument-mismatch");
  command.emplace_back("-lm");
  const Outcome outcome = test::run(command, scratch_.folder());
  if (outcome.status != 0) throw std::runtime_error(outcome.errors + "\nin:\n" + files.back().text);
}

Outcome MpiProgram::run(int ranks, int seconds, const std::vector<std::string>& arguments) const {
  // Without the throttle, ranks that outnumber the cores spin each other to a crawl.
  std::vector<std::string> command{"MPIR_CVAR_CH4_PROGRESS_THROTTLE=1",
                                   "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=1",
                                   "MPIEXEC_TIMEOUT=" + std::to_string(seconds),
                                   "mpiexec",
                                   "-n",
                                   std::to_string(ranks),
                                   "./program"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return test::run(command, scratch_.folder());
}

}  // namespace mpils::test
