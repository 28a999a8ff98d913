// Puts questions to mpils-model, and remembers the replies in memory and on disk.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <unordered_map>
#include "analysis/base/cache.h"
#include "analysis/base/worker/supervisor.h"
#include "inference/decoding/messages.h"

namespace mpils::inference {

/// Thread-safe.
class ModelClient {
 public:
  /// With an empty `cacheFolder` nothing is kept on disk.
  ModelClient(std::filesystem::path weights, std::string cacheFolder)
      : weights_(std::move(weights)), cache_(std::move(cacheFolder)) {}

  /// Throws ModelError.
  std::vector<Reply> ask(std::vector<Request> requests, const std::stop_token& abandon);
  /// How many requests have gone to a worker.
  size_t askedCount() const;

 private:
  std::vector<Reply> infer(const std::vector<Request>& requests, const std::stop_token& abandon);
  std::unique_ptr<worker::Supervisor> takeWorker(size_t requestCount);

  const std::filesystem::path weights_;
  const Cache cache_;
  mutable std::mutex mutex_;
  std::condition_variable becameIdle_;
  std::vector<std::unique_ptr<worker::Supervisor>> idle_;
  size_t workerCount_ = 0;
  size_t askedCount_ = 0;
  std::unordered_map<uint64_t, Reply> replies_;
};

}  // namespace mpils::inference
