// The analyses share the server's process, so a bug in one of them must cost a result and not the session.
#pragma once

#include <functional>
#include <stdexcept>

namespace mpils::worker {

class CrashError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws CrashError if `work` makes a bad memory access, overflows its stack or divides by zero. No destructor of what
/// it had made is run then, so it must hold no lock and own no thread that others depend on.
void runGuarded(const std::function<void()>& work);

}  // namespace mpils::worker
