#include "analysis/base/worker/guard.h"

#include <boost/scope/defer.hpp>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

namespace mpils::worker {
namespace {

thread_local sigjmp_buf* innermostGuard = nullptr;

void onFatalSignal(int number, siginfo_t* details, void* /*context*/) {
  const bool isOwnFault = details->si_code > 0;
  if (innermostGuard && isOwnFault) siglongjmp(*innermostGuard, number);
  signal(number, SIG_DFL);
  raise(number);
}

void installHandlers() {
  struct sigaction action{};
  action.sa_sigaction = onFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigaction(number, &action, nullptr);
}

/// Where the handler runs when the thread's own stack is used up.
class SignalStack {
 public:
  SignalStack() {
    const stack_t stack{.ss_sp = memory_.data(), .ss_size = memory_.size()};
    sigaltstack(&stack, &earlier_);
  }
  SignalStack(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&earlier_, nullptr); }

 private:
  std::vector<char> memory_ = std::vector<char>(size_t{64} << 10);
  stack_t earlier_{};
};

}  // namespace

void runGuarded(const std::function<void()>& work) {
  thread_local const SignalStack stack;
  // Each time, because a library may have put its own handlers in since.
  if (!innermostGuard) installHandlers();

  sigjmp_buf guard;
  sigjmp_buf* const outer = std::exchange(innermostGuard, &guard);
  const boost::scope::defer_guard leave([outer] { innermostGuard = outer; });
  if (const int number = sigsetjmp(guard, 1)) throw CrashError(std::string("it crashed (") + strsignal(number) + ")");
  work();
}

}  // namespace mpils::worker
