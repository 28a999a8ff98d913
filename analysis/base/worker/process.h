// One running worker. It ends with its owner, and leaves no zombie.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace mpils::worker {

/// A worker could not be started, crashed, hung or refused. The text is for the user.
class WorkerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Process {
 public:
  /// Throws WorkerError.
  Process(const std::string& path, const std::vector<std::string>& arguments);
  Process(const Process&) = delete;
  ~Process();

  int socket() const { return socket_; }
  /// From now on, an allocation that takes it past this many bytes ends it.
  void limitMemory(size_t bytes);
  /// Ends the process if it still runs, and says how it ended: "crashed (Segmentation fault)".
  std::string finish();
  /// After `finish`: whether its libraries didn't fit the limited address space, so that another try is in vain.
  bool isTooLarge() const { return isTooLarge_; }

 private:
  size_t memoryLimit_ = SIZE_MAX;
  pid_t pid_ = 0;
  int socket_ = -1;
  bool isTooLarge_ = false;
};

}  // namespace mpils::worker
