#include "server/lsp/scheduler.h"

#include <boost/scope/defer.hpp>
#include <utility>

#include "analysis/store/tally.h"
#include "server/lsp/log.h"

namespace mpils::lsp {

/// With no file open, the tasks that are still running schedule nothing on a queue that has gone.
Scheduler::~Scheduler() {
  const std::scoped_lock lock(mutex_);
  files_.clear();
}

void Scheduler::setRoots(std::vector<Name> roots) {
  {
    const std::scoped_lock lock(mutex_);
    roots_ = std::move(roots);
  }
  refresh();
}

void Scheduler::update(Name path, Text text) {
  const std::scoped_lock lock(mutex_);
  OpenFile& file = files_[path];
  file.text = std::move(text);
  file.isEdited = true;
  schedule(path, Queue::Urgency::First);
}

void Scheduler::close(Name path) {
  const std::scoped_lock lock(mutex_);
  files_.erase(path);
  analyses_.cancel(path.str());
  indexer_.cancel(path.str());
  // The analysis that is running may turn out to have read the buffer, so this waits for its end.
  const auto revisitReaders = [this, path](const std::stop_token&) {
    const std::scoped_lock lock(mutex_);
    scheduleReadersOf(path, nullptr);
  };
  analyses_.submit({}, revisitReaders, Queue::Urgency::First);
}

void Scheduler::refresh() {
  const std::scoped_lock lock(mutex_);
  hasDiskChanged_ = true;
  for (const auto& [path, file] : files_) analyses_.followUp(path.str(), analysisOf(path));
}

void Scheduler::catchUpWithDisk() {
  {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(hasDiskChanged_, false)) return;
    for (auto& [path, file] : files_) file.targets.reset();
  }
  driver_.refresh();
}

std::optional<ide::Request> Scheduler::requestFor(Name path) {
  std::unique_lock lock(mutex_);
  const auto found = files_.find(path);
  if (found == files_.end()) return std::nullopt;
  const OpenFile file = found->second;
  const std::vector<Name> roots = roots_;
  ide::Request request{.earlier = file.seed, .mayWait = file.indexing == Indexing::Done};
  for (const auto& [other, open] : files_) {
    request.buffers.emplace(other, open.text);
    if (!request.earlier && open.latest && open.latest->sources.reads(path)) request.earlier = open.latest;
  }
  // Finding the project may search the disk, which edits must not wait for.
  lock.unlock();
  request.targets = file.targets ? *file.targets : ide::groupByProject({&path, 1}, roots).front();
  return request;
}

Queue::Task Scheduler::analysisOf(Name path) {
  return [this, path](const std::stop_token& stop) { analyse(path, stop); };
}

void Scheduler::schedule(Name path, Queue::Urgency urgency) { analyses_.submit(path.str(), analysisOf(path), urgency); }

void Scheduler::scheduleReadersOf(Name path, const std::shared_ptr<const ide::Snapshot>& seed) {
  for (auto& [other, file] : files_) {
    const bool isInSeed = seed && seed->sources.reads(other);
    if (other == path || !(isInSeed || (file.latest && file.latest->sources.reads(path)))) continue;
    if (isInSeed) file.seed = seed;
    schedule(other, Queue::Urgency::InTurn);
  }
}

void Scheduler::analyse(Name path, const std::stop_token& stop) {
  catchUpWithDisk();
  std::optional<ide::Request> request = requestFor(path);
  if (!request) return;
  request->stop = stop;
  Result result{.path = path, .text = request->buffers.at(path)};
  const auto start = std::chrono::steady_clock::now();
  const store::Tally before = store::tally();
  try {
    result.snapshot = driver_.analyse(*request);
    if (!result.snapshot) return;
  } catch (const std::exception& error) {
    result.failure = error.what();
  }
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  logDebug("analysed " + path.str() + " in " + std::to_string(time.count()) +
           " ms: " + store::describe(store::tally() - before));
  callbacks_.onResult(result);
  record(result, *request);
}

void Scheduler::record(const Result& result, const ide::Request& request) {
  const std::scoped_lock lock(mutex_);
  const auto found = files_.find(result.path);
  if (found == files_.end() || !result.snapshot) return;
  OpenFile& file = found->second;
  if (!request.stop.stop_requested()) file.targets = request.targets;
  file.seed = file.latest = result.snapshot;
  if (!result.snapshot->isPending) {
    if (file.indexing == Indexing::Done) file.indexing = Indexing::Idle;
    if (file.text == result.text && std::exchange(file.isEdited, false))
      scheduleReadersOf(result.path, result.snapshot);
  } else if (file.indexing == Indexing::Idle) {
    file.indexing = Indexing::Running;
    indexer_.submit(result.path.str(),
                    [this, path = result.path, request](const std::stop_token& stop) { index(path, request, stop); });
  }
}

void Scheduler::index(Name path, ide::Request request, const std::stop_token& stop) {
  const boost::scope::defer_guard finish([&] {
    callbacks_.onIndexEnd();
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find(path);
    if (found == files_.end() || stop.stop_requested()) return;
    found->second.indexing = Indexing::Done;
    schedule(path, Queue::Urgency::InTurn);
  });
  request.mayWait = request.onlyParse = true;
  request.stop = stop;
  request.progress = [this](std::string_view, size_t done, size_t total) { callbacks_.onIndexProgress(done, total); };
  driver_.analyse(request);
}

}  // namespace mpils::lsp
