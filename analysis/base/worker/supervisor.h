// Keeps a heavy library at arm's length: a crash or hang in a worker costs one request and one restart.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/base/codec.h"
#include "analysis/base/worker/process.h"

namespace mpils::worker {

class Supervisor {
 public:
  struct Options {
    std::string executable;  ///< Beside the running one, such as "mpils-clang".
    std::vector<std::string> arguments;
    std::chrono::milliseconds timeout = std::chrono::seconds(120);  ///< A longer request counts as a hang.
    size_t memoryLimit = size_t{3} << 30;                           ///< A worker that needs more is lost.
    size_t memoryPerMegabyte = 0;                                   ///< Added for each megabyte of a request.
  };

  /// The worker starts with the first request.
  explicit Supervisor(Options options) : options_(std::move(options)) {}

  /// Throws WorkerError. Threads take turns. Any request may meet a fresh worker, so it must stand on its own.
  /// `abandon` kills the worker and its caches with it: it is for shutting down, not for a superseded edit.
  std::string callBytes(std::string_view request, const std::stop_token& abandon = {});

  template <class Response, class Request>
  Response call(const Request& request, const std::stop_token& abandon = {}) {
    try {
      return decode<Response>(callBytes(encode(request), abandon));
    } catch (const DecodeError& error) {
      throw WorkerError(options_.executable + " sent a damaged reply: " + error.what());
    }
  }

  /// What became of a worker that was lost since the last time this was asked. Empty if none was.
  std::string takeRestart();

 private:
  void start(const std::stop_token& abandon);
  std::optional<std::string> exchange(std::string_view request, std::chrono::steady_clock::time_point deadline,
                                      const std::stop_token& abandon);
  std::string accept(std::string reply);

  const Options options_;
  std::mutex mutex_;
  std::optional<Process> process_;
  std::string restart_;
  std::string lastingFailure_;  ///< Why the worker is not started again.
  int failuresInARow_ = 0;
  std::chrono::steady_clock::time_point lastFailure_;
};

}  // namespace mpils::worker
