// A thread for one kind of slow work, so that other kinds don't wait behind it.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace mpils::lsp {

class Queue {
 public:
  using Task = std::function<void(const std::stop_token&)>;
  enum class Urgency : uint8_t { InTurn, First };

  Queue();
  /// Drops the waiting tasks, and stops and awaits the running one.
  ~Queue();

  /// Supersedes the task with the same key, unless the key is empty: if that is waiting it is dropped, else stopped.
  void submit(const std::string& key, Task task, Urgency urgency = Urgency::InTurn);
  /// Has the task start at some time from now, and stops nothing. One with the same key that is waiting stands for it.
  void followUp(const std::string& key, Task task);
  void cancel(const std::string& key);

 private:
  void supersede(const std::string& key);
  void work(const std::stop_token& shutdown);

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::pair<std::string, Task>> waiting_;
  std::string runningKey_;
  std::stop_source running_;
  std::jthread thread_;
};

/// False if it was stopped first.
bool sleepFor(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace mpils::lsp
