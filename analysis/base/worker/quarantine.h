// A bug in mpils must cost one result, and not the session.
//
// Each thread says what it is working on. If it crashes, the signal handler notes that suspect in memory which outlives
// the process, and lets the process die. The supervisor starts another, which leaves the suspects out. Suspects nest: a
// function lies in a program, say. One that has had several crashes inside it is left out whole.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include "analysis/base/name.h"

namespace mpils::worker {

struct Culprit {
  uint64_t key = 0;  ///< The same in every process, and different once the user has changed the code.
  Name name;         ///< For the user: "halo_exchange".
};

/// Names what the thread works on while this lasts.
class Suspect {
 public:
  explicit Suspect(Culprit culprit);
  Suspect(const Suspect&) = delete;
  ~Suspect();

  /// For work that moves on too often, or on too many stacks, for scopes. It concerns the thread's innermost Suspect.
  static void moveOn(Culprit culprit);

 private:
  friend struct CrashHandler;
  Culprit culprit_;
  Suspect* outer_;
};

/// "crashed (Segmentation fault)" if that work is to be left out.
std::optional<std::string> crashOf(uint64_t key);

class CrashError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Does the work under suspicion. Throws CrashError instead if it is to be left out.
template <class Work>
void attempt(Culprit culprit, Work work) {
  if (const auto crash = crashOf(culprit.key)) throw CrashError("it " + *crash + " on " + culprit.name.str());
  const Suspect suspect(culprit);
  work();
}

/// The supervisor's side. Call it before forking a worker, which calls `reportCrashes`.
void openQuarantine();
void reportCrashes();
size_t crashCount();
/// What the latest crash was working on.
std::string latestCulprit();

}  // namespace mpils::worker
