#include "analysis/base/worker/quarantine.h"

#include <sys/mman.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <utility>
#include <vector>

namespace mpils::worker {

namespace {

struct Crash {
  uint64_t key = 0;
  uint64_t outerKey = 0;
  int signal = 0;
  std::array<char, 128> name{};
};

/// The latest crashes.
struct Record {
  std::atomic<size_t> count = 0;
  std::array<Crash, 256> crashes;
};

constexpr int mostCrashesInside = 4;
Record* record = nullptr;
thread_local Suspect* innermost = nullptr;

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
  std::vector<char> memory_ = std::vector<char>(size_t{32} << 10);
  stack_t earlier_{};
};

}  // namespace

struct CrashHandler {
  static void handle(int number, siginfo_t* details, void* /*context*/) {
    const bool isOwnFault = details->si_code > 0 || number == SIGABRT;
    if (innermost && isOwnFault) {
      const Suspect* outermost = innermost;
      while (outermost->outer_) outermost = outermost->outer_;
      Crash& crash = record->crashes[record->count++ % record->crashes.size()];
      crash = {innermost->culprit_.key, outermost->culprit_.key, number};
      innermost->culprit_.name.str().copy(crash.name.data(), crash.name.size() - 1);
    }
    raise(number);
  }
};

Suspect::Suspect(Culprit culprit) : culprit_(culprit), outer_(std::exchange(innermost, this)) {
  if (record && !outer_) thread_local const SignalStack stack;
}

Suspect::~Suspect() { innermost = outer_; }

void Suspect::moveOn(Culprit culprit) {
  if (innermost) innermost->culprit_ = culprit;
}

std::optional<std::string> crashOf(uint64_t key) {
  int inside = 0;
  for (size_t index = 0; record && index < std::min(record->count.load(), record->crashes.size()); ++index) {
    const Crash& crash = record->crashes[index];
    if (crash.key == key || (crash.outerKey == key && ++inside == mostCrashesInside))
      return std::string("crashed (") + strsignal(crash.signal) + ")";
  }
  return std::nullopt;
}

void openQuarantine() {
  if (record) return;
  void* memory = mmap(nullptr, sizeof(Record), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  record = new (memory) Record;
}

void reportCrashes() {
  struct sigaction action{};
  action.sa_sigaction = CrashHandler::handle;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
}

size_t crashCount() { return record ? record->count.load() : 0; }

std::string latestCulprit() {
  return crashCount() == 0 ? "" : record->crashes[(record->count - 1) % record->crashes.size()].name.data();
}

}  // namespace mpils::worker
