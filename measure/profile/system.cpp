#include "measure/profile/system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <boost/scope/unique_fd.hpp>
#include "analysis/base/draft.h"
#include "analysis/base/spawn.h"
#include "measure/profile/profile.h"

namespace mpils::profile {
namespace {

namespace fs = std::filesystem;

std::atomic<pid_t> child;
std::atomic<int> receivedSignal;

void passOn(int signal, siginfo_t* origin, void* /*context*/) {
  receivedSignal = signal;
  // A terminal signals the command itself, and a second interrupt makes mpiexec give up on its ranks.
  if (const pid_t target = child; target != 0 && origin->si_code != SI_KERNEL) kill(target, signal);
}

class SignalsPassedOn {
 public:
  SignalsPassedOn() {
    receivedSignal = 0;
    struct sigaction action{};
    action.sa_sigaction = passOn;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (size_t i = 0; i < signals.size(); ++i) {
      sigaction(signals[i], nullptr, &before_[i]);
      if (before_[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, nullptr);
    }
  }
  SignalsPassedOn(const SignalsPassedOn&) = delete;
  ~SignalsPassedOn() {
    child = 0;
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  std::array<struct sigaction, signals.size()> before_{};
};

Error unwritable(const std::string& path, int cause) {
  return Error{path + " can't be written: " + std::strerror(cause)};
}

pid_t start(const Command& command) {
  Launch launch{command.arguments, command.environment, command.folder};
  boost::scope::unique_fd output;
  if (!command.outputFile.empty()) {
    output.reset(open(command.outputFile.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE));
    if (!output) throw unwritable(command.outputFile, errno);
    launch.descriptors = {{output.get(), STDOUT_FILENO}, {output.get(), STDERR_FILENO}};
    launch.hasInput = false;
  }
  try {
    return spawn(launch);
  } catch (const std::system_error& error) {
    throw Error(error.what());
  }
}

fs::path targetOf(const std::string& path) {
  std::error_code problem;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, problem), problem);
  return problem ? fs::path(path) : target;
}

/// Such as /dev/null or a pipe, which must be written to and never replaced.
bool isSpecial(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

}  // namespace

std::string Outcome::describe() const {
  if (signal != 0) return std::string("was ended by a signal (") + strsignal(signal) + ")";
  return "ended with status " + std::to_string(status);
}

Outcome runCommand(const Command& command) {
  if (command.arguments.empty()) throw Error("there is no command to run");
  std::fflush(nullptr);
  const SignalsPassedOn passedOn;
  child = start(command);
  const int status = awaitExit(child);
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status), .signal = receivedSignal};
}

std::string readFile(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw Error(path + " is a folder");
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(path + " can't be read: " + std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void checkWritable(const std::string& path) {
  if (isSpecial(path)) return;
  const fs::path target = targetOf(path);
  std::error_code ignored;
  if (path.ends_with('/') || fs::is_directory(target, ignored)) throw unwritable(path, EISDIR);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw unwritable(path, errno);
  if (access(target.parent_path().c_str(), W_OK) != 0) throw unwritable(path, errno);
}

void writeFile(const std::string& path, std::string_view bytes) {
  checkWritable(path);
  if (isSpecial(path)) {
    if (!(std::ofstream(path) << bytes << std::flush)) throw unwritable(path, errno);
    return;
  }
  const fs::path target = targetOf(path);
  Draft draft(target, DEFFILEMODE);
  if (!draft.write(bytes) || !draft.sync()) throw unwritable(path, errno);
  if (struct stat earlier{}; stat(target.c_str(), &earlier) == 0)
    fchmod(draft.descriptor(), earlier.st_mode & ALLPERMS);
  if (!draft.commit()) throw unwritable(path, errno);
}

TemporaryFolder::TemporaryFolder(const std::string& parent) {
  const fs::path folder = parent.empty() ? fs::current_path() : fs::absolute(parent);
  path_ = folder / ".mpils-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw unwritable(folder, errno);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace mpils::profile
