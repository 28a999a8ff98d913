#include "analysis/base/worker/process.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <boost/scope/unique_fd.hpp>
#include "analysis/base/paths.h"
#include "analysis/base/spawn.h"
#include "analysis/base/worker/channel.h"
#include "analysis/base/worker/memory.h"

namespace mpils::worker {

Process::Process(const std::string& path, const std::vector<std::string>& arguments) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw WorkerError("can't start " + path + ": " + std::strerror(errno));
  }
  boost::scope::unique_fd ours(ends[0]);
  const boost::scope::unique_fd theirs(ends[1]);
  // The parent's standard input and output may carry the protocol, so the worker gets neither.
  Launch launch{.arguments = arguments,
                .descriptors = {{theirs.get(), channelDescriptor}, {STDERR_FILENO, STDOUT_FILENO}},
                .hasInput = false};
  launch.arguments.insert(launch.arguments.begin(), path);
  try {
    pid_ = spawn(launch);
  } catch (const std::system_error& error) {
    throw WorkerError(error.what());
  }
  socket_ = ours.get();
  ours.release();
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
  const int status = awaitExit(pid_);
  pid_ = 0;
  constexpr int loaderFailure = 127;
  isTooLarge_ = WIFEXITED(status) && WEXITSTATUS(status) == loaderFailure && addressSpaceLimit() != SIZE_MAX;
  if (isTooLarge_ || (WIFEXITED(status) && WEXITSTATUS(status) == outOfMemoryStatus))
    return describeLackOfMemory(memoryLimit_);
  if (WIFEXITED(status)) return "ended with status " + std::to_string(WEXITSTATUS(status));
  return std::string("crashed (") + strsignal(WTERMSIG(status)) + ")";
}

}  // namespace mpils::worker
