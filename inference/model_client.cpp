#include "inference/model_client.h"
#include <boost/scope/defer.hpp>
#include "inference/advisor.h"
#include "inference/network/weights.h"

namespace mpils::inference {
namespace {

constexpr size_t maxRemembered = 20000;
/// A worker takes a while to start and much memory, so only a long job gets more of them.
constexpr size_t requestsPerWorker = 200;
constexpr size_t mostWorkers = 4;

}  // namespace

std::vector<Reply> ModelClient::ask(std::vector<Request> requests, const std::stop_token& abandon) {
  std::vector<Reply> replies(requests.size());
  std::vector<size_t> positions;
  std::vector<uint64_t> keys;
  std::vector<Request> changed;
  for (size_t index = 0; index < requests.size(); ++index) {
    const uint64_t key = digestOf(mpils::encode(requests[index])).low;
    const std::scoped_lock lock(mutex_);
    if (const auto known = replies_.find(key); known != replies_.end()) {
      replies[index] = known->second;
      continue;
    }
    positions.push_back(index);
    keys.push_back(key);
    changed.push_back(std::move(requests[index]));
  }
  if (changed.empty()) return replies;

  const std::string storedKey = weights_.native() + stampOf(weights_) + mpils::encode(keys);
  std::optional<std::vector<Reply>> answers = cache_.read<std::vector<Reply>>(storedKey);
  if (!answers) cache_.write(storedKey, answers.emplace(infer(changed, abandon)));
  const std::scoped_lock lock(mutex_);
  if (replies_.size() > maxRemembered) replies_.clear();
  for (size_t index = 0; index < keys.size(); ++index)
    replies[positions[index]] = replies_[keys[index]] = std::move(answers->at(index));
  return replies;
}

size_t ModelClient::askedCount() const {
  const std::scoped_lock lock(mutex_);
  return askedCount_;
}

std::unique_ptr<worker::Supervisor> ModelClient::takeWorker(size_t requestCount) {
  std::unique_lock lock(mutex_);
  // Checked here, so that bad weights don't cost the start of LibTorch.
  if (workerCount_ == 0) loadModel(weights_);
  becameIdle_.wait(lock, [&] {
    return !idle_.empty() || workerCount_ < std::min(1 + askedCount_ / requestsPerWorker, mostWorkers);
  });
  askedCount_ += requestCount;
  if (idle_.empty()) {
    ++workerCount_;
    return std::make_unique<worker::Supervisor>(
        worker::Supervisor::Options{.executable = "mpils-model", .arguments = {weights_.string()}});
  }
  std::unique_ptr<worker::Supervisor> taken = std::move(idle_.back());
  idle_.pop_back();
  return taken;
}

std::vector<Reply> ModelClient::infer(const std::vector<Request>& requests, const std::stop_token& abandon) {
  try {
    std::unique_ptr<worker::Supervisor> taken = takeWorker(requests.size());
    const boost::scope::defer_guard giveBack([&] {
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(taken));
      becameIdle_.notify_all();
    });
    return taken->call<std::vector<Reply>>(requests, abandon);
  } catch (const FileError& error) {
    throw ModelError(std::string("the model's weights can't be used: ") + error.what());
  } catch (const worker::WorkerError& error) {
    throw ModelError(std::string("the model failed: ") + error.what());
  }
}

}  // namespace mpils::inference
