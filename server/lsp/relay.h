// The process that the editor starts. It only passes messages to and from a worker, which holds the session, and puts a
// new worker in place of one that dies. One thread reads the editor, and one the worker.
#pragma once

#include <functional>
#include <memory>

namespace mpils::lsp {

class Relay {
 public:
  /// `serve` runs in the worker, on its end of a socket, and returns the exit status.
  explicit Relay(std::function<int(int socket)> serve);

  /// Returns the status of the worker that ended of its own accord. Throws worker::WorkerError if none will live.
  int run();

 private:
  struct Shared;
  std::function<int(int)> serve_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace mpils::lsp
