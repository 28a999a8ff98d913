#include "analysis/base/worker/serve.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <thread>

#include "analysis/base/worker/channel.h"
#include "analysis/base/worker/memory.h"
#include "analysis/base/worker/stack.h"

namespace mpils::worker {
namespace {

using Handler = std::function<std::string(std::string_view)>;

/// Libraries that are built without exceptions can't unwind from a failed allocation. This runs ahead of their static
/// constructors, in which LibTorch allocates much.
[[gnu::used, gnu::section(".preinit_array")]] void (*const handleFailedAllocations)() = [] {
  std::set_new_handler(exitOutOfMemory);
};

std::string answer(const Handler& handler, std::string_view request) {
  try {
    return handler(request) + static_cast<char>(ReplyKind::Answer);
  } catch (const std::exception& error) {
    return std::string(error.what()) + static_cast<char>(ReplyKind::Failed);
  }
}

void answerAll(const Handler& handler) {
  while (const auto request = receiveMessage(channelDescriptor)) {
    if (!sendMessage(channelDescriptor, answer(handler, *request))) break;
  }
  _exit(0);
}

}  // namespace

int serveBytes(const Handler& handler) {
  struct stat status{};
  if (fstat(channelDescriptor, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fprintf(stderr, "%s is a part of mpils, which starts it when needed\n", program_invocation_short_name);
    return 2;
  }
  // A crash on half-typed code must not litter the user's project.
  const rlimit noCoreFiles{};
  setrlimit(RLIMIT_CORE, &noCoreFiles);

  fitAllocatorToLimit();
  useLargeStacks(1);
  try {
    std::thread(answerAll, std::cref(handler)).detach();
  } catch (const std::system_error&) {
    exitOutOfMemory();
  }

  // The kernel closes the other end however the supervisor dies.
  pollfd hangUp{.fd = channelDescriptor, .events = POLLRDHUP};
  while (poll(&hangUp, 1, -1) < 0 && errno == EINTR) {
  }
  _exit(0);
}

}  // namespace mpils::worker
