#include "analysis/base/worker/supervisor.h"

#include <sys/socket.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "analysis/base/paths.h"
#include "analysis/base/worker/channel.h"

namespace mpils::worker {
namespace {

using Clock = std::chrono::steady_clock;

/// A lone crash restarts at once. A worker that keeps crashing gets up to a second's rest.
std::chrono::milliseconds backOff(int failuresInARow) {
  return std::chrono::milliseconds(failuresInARow < 3 ? 0 : 32 << std::min(failuresInARow - 3, 5));
}

}  // namespace

std::string Supervisor::callBytes(std::string_view request, const std::stop_token& abandon) {
  const std::scoped_lock lock(mutex_);
  while (lastingFailure_.empty()) {
    const bool isFresh = !process_;
    if (isFresh) start(abandon);
    process_->limitMemory(options_.memoryLimit + (request.size() >> 20) * options_.memoryPerMegabyte);
    const auto deadline = Clock::now() + options_.timeout;
    if (auto reply = exchange(request, deadline, abandon)) return accept(std::move(*reply));

    const std::string fate = process_->finish();
    if (process_->isTooLarge()) lastingFailure_ = options_.executable + " " + fate;
    process_.reset();
    ++failuresInARow_;
    lastFailure_ = Clock::now();
    if (abandon.stop_requested()) throw WorkerError(options_.executable + " was stopped");
    const bool hasHung = lastFailure_ >= deadline;
    const std::string loss = options_.executable + " " + (hasHung ? "did not answer in time" : fate);
    restart_ = loss + ", and is restarted";
    // A used worker may have died of something earlier, so only a fresh one's death is blamed on the request.
    if (isFresh || hasHung) throw WorkerError(loss);
  }
  throw WorkerError(lastingFailure_);
}

std::string Supervisor::takeRestart() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(restart_, {});
}

void Supervisor::start(const std::stop_token& abandon) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, abandon, lastFailure_ + backOff(failuresInARow_),
                                           [] { return false; });
  if (abandon.stop_requested()) throw WorkerError(options_.executable + " was stopped");
  process_.emplace(siblingPath(options_.executable), options_.arguments);
}

std::optional<std::string> Supervisor::exchange(std::string_view request, Clock::time_point deadline,
                                                const std::stop_token& abandon) {
  const int socket = process_->socket();
  const std::stop_callback interrupt(abandon, [socket] { shutdown(socket, SHUT_RDWR); });
  if (!sendMessage(socket, request, deadline)) return {};
  auto reply = receiveMessage(socket, deadline);
  return reply && !reply->empty() ? std::move(reply) : std::nullopt;
}

std::string Supervisor::accept(std::string reply) {
  failuresInARow_ = 0;
  const auto kind = static_cast<ReplyKind>(reply.back());
  reply.pop_back();
  if (kind != ReplyKind::Answer) throw WorkerError(reply);
  return reply;
}

}  // namespace mpils::worker
