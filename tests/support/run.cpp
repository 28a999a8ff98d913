#include "tests/support/run.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/scope/unique_fd.hpp>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "analysis/base/paths.h"

namespace mpils::test {

pid_t start(const std::vector<std::string>& command, const std::string& folder, int input, int output, int errors) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> words{"env", "-C", folder, std::string("PATH=" TOOLS_FOLDER ":") + (path ? path : ""),
                                 "MPILS_CACHE="};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  pid_t process = 0;
  const int error = posix_spawnp(&process, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("can't start " + command[0] + ": " + std::strerror(error));
  return process;
}

int waitFor(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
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
