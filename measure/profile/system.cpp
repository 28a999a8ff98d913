#include "measure/profile/system.h"

#include <fcntl.h>
#include <spawn.h>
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

std::vector<std::string> environmentOf(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t start(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  if (!command.folder.empty()) {
    // The oldest C library that we run on can't change folder in posix_spawn.
    arguments.insert(arguments.begin(), {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", fs::absolute(command.folder)});
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!command.outputFile.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command.outputFile.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     DEFFILEMODE);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0].c_str(), &actions, nullptr, pointersTo(arguments).data(),
                                 pointersTo(environmentOf(command)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("can't start " + command.arguments[0] + ": " + std::strerror(error));
  return pid;
}

Error unwritable(const std::string& path, int cause) {
  return Error{path + " can't be written: " + std::strerror(cause)};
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

/// Closes the file, if there is one. On failure errno says why.
bool writeAndClose(std::FILE* file, std::string_view bytes) {
  if (file == nullptr) return false;
  const bool isWritten = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0 &&
                         (fsync(fileno(file)) == 0 || errno == EINVAL);
  return std::fclose(file) == 0 && isWritten;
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
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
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
    if (!writeAndClose(std::fopen(path.c_str(), "w"), bytes)) throw unwritable(path, errno);
    return;
  }
  const fs::path target = targetOf(path);
  const TemporaryFolder folder(target.parent_path());
  const std::string draft = folder.path() + "/draft";
  if (!writeAndClose(std::fopen(draft.c_str(), "w"), bytes)) throw unwritable(path, errno);
  if (struct stat earlier{}; stat(target.c_str(), &earlier) == 0) chmod(draft.c_str(), earlier.st_mode & ALLPERMS);
  if (std::rename(draft.c_str(), target.c_str()) != 0) throw unwritable(path, errno);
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
