#include "server/lsp/queue.h"

#include <algorithm>

#include "server/lsp/log.h"

namespace mpils::lsp {

Queue::Queue() : thread_([this](const std::stop_token& shutdown) { work(shutdown); }) {}

Queue::~Queue() {
  const std::scoped_lock lock(mutex_);
  waiting_.clear();
  running_.request_stop();
  thread_.request_stop();
}

void Queue::submit(const std::string& key, Task task, Urgency urgency) {
  const std::scoped_lock lock(mutex_);
  if (!key.empty()) supersede(key);
  waiting_.emplace(urgency == Urgency::First ? waiting_.begin() : waiting_.end(), key, std::move(task));
  arrived_.notify_one();
}

void Queue::followUp(const std::string& key, Task task) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(waiting_, [&](const auto& entry) { return entry.first == key; })) return;
  waiting_.emplace_back(key, std::move(task));
  arrived_.notify_one();
}

void Queue::cancel(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  supersede(key);
}

void Queue::supersede(const std::string& key) {
  std::erase_if(waiting_, [&](const auto& entry) { return entry.first == key; });
  if (runningKey_ == key) running_.request_stop();
}

void Queue::work(const std::stop_token& shutdown) {
  while (true) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, shutdown, [&] { return !waiting_.empty(); });
    if (shutdown.stop_requested()) return;
    const Task task = std::move(waiting_.front().second);
    runningKey_ = std::move(waiting_.front().first);
    waiting_.pop_front();
    running_ = {};
    const std::stop_token stop = running_.get_token();
    lock.unlock();
    try {
      task(stop);
    } catch (const std::exception& error) {
      logWarning(std::string("internal error: ") + error.what());
    }
  }
}

bool sleepFor(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace mpils::lsp
