#include "analysis/base/worker/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/base/worker/channel.h"
#include "analysis/base/worker/memory.h"

namespace mpils::worker {

Process::Process(const std::string& path, const std::vector<std::string>& arguments) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw WorkerError("can't start " + path + ": " + std::strerror(errno));
  }
  // The parent's standard input and output may carry the protocol, so the worker gets neither.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], channelDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  std::vector<char*> argv{const_cast<char*>(path.c_str())};
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  const int error = posix_spawn(&pid_, path.c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw WorkerError("can't start " + path + ": " + std::strerror(error));
  }
  socket_ = ends[0];
}

Process::~Process() {
  if (pid_ != 0) finish();
  close(socket_);
}

void Process::limitMemory(size_t bytes) {
  memoryLimit_ = bytes;
  // Unlike the address space, the data leave out the libraries' code.
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = std::min<rlim_t>(data.rlim_cur, bytes);
  prlimit(pid_, RLIMIT_DATA, &data, nullptr);
}

std::string Process::finish() {
  if (pid_ == 0) return "has ended";
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  constexpr int loaderFailure = 127;
  isTooLarge_ = WIFEXITED(status) && WEXITSTATUS(status) == loaderFailure && addressSpaceLimit() != SIZE_MAX;
  if (isTooLarge_ || (WIFEXITED(status) && WEXITSTATUS(status) == outOfMemoryStatus))
    return describeLackOfMemory(memoryLimit_);
  if (WIFEXITED(status)) return "ended with status " + std::to_string(WEXITSTATUS(status));
  return std::string("crashed (") + strsignal(WTERMSIG(status)) + ")";
}

}  // namespace mpils::worker
