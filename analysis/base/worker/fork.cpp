#include "analysis/base/worker/fork.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <cstring>
#include <iostream>
#include "analysis/base/spawn.h"
#include "analysis/base/worker/process.h"
#include "analysis/base/worker/quarantine.h"

namespace mpils::worker {

Fork::Fork(const std::function<int()>& work) : earlierCrashes_(crashCount()) {
  openQuarantine();
  std::cout.flush();
  const pid_t supervisor = getpid();
  pid_ = fork();
  if (pid_ < 0) throw WorkerError(std::string("can't start the analysis: ") + std::strerror(errno));
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  const rlimit noCoreFiles{};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  reportCrashes();
  [&]() noexcept { _exit(work()); }();
}

Fork::Ending Fork::wait() {
  const int status = awaitExit(pid_);
  if (WIFEXITED(status)) return {WEXITSTATUS(status)};
  // Whoever has stopped reading the output is no fault of the worker's.
  if (WTERMSIG(status) == SIGPIPE) raise(SIGPIPE);
  const bool hasCulprit = crashCount() > earlierCrashes_;
  return {.fate = std::string("crashed (") + strsignal(WTERMSIG(status)) + ")" +
                  (hasCulprit ? " on " + latestCulprit() : ""),
          .hasCulprit = hasCulprit};
}

int runSupervised(const std::function<int()>& work) {
  constexpr int mostRestarts = 32;
  for (int restarts = 0;; ++restarts) {
    const Fork::Ending ending = Fork(work).wait();
    if (ending.status) return *ending.status;
    if (!ending.hasCulprit || restarts == mostRestarts) throw WorkerError("the analysis " + ending.fate);
  }
}

}  // namespace mpils::worker
