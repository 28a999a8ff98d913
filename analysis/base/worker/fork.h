// Runs the analyses in a copy of this process, so that their crash leaves a supervisor to start another.
#pragma once

#include <sys/types.h>
#include <functional>
#include <optional>
#include <string>

namespace mpils::worker {

class Fork {
 public:
  struct Ending {
    std::optional<int> status;  ///< Empty if a signal ended it.
    std::string fate;           ///< "crashed (Segmentation fault) on main".
    bool hasCulprit = false;    ///< The next copy will leave that out.
  };

  /// The copy has this thread alone, and ends with it. `work` returns its exit status.
  explicit Fork(const std::function<int()>& work);
  Ending wait();

 private:
  size_t earlierCrashes_;
  pid_t pid_ = 0;
};

/// Starts `work` again for as long as each crash has a culprit. Returns its status. Throws WorkerError.
int runSupervised(const std::function<int()>& work);

}  // namespace mpils::worker
