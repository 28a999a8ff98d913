// Decides what to analyse next. The file being typed in goes first, superseded edits are dropped, the open files that
// share its programs follow, and the rest of a project is parsed in the background.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "analysis/ide/driver.h"
#include "server/lsp/queue.h"

namespace mpils::lsp {

struct Result {
  Name path;
  Text text;                                      ///< That was analysed.
  std::shared_ptr<const ide::Snapshot> snapshot;  ///< Null after a failure.
  std::string failure;
};

/// Thread-safe. Its callbacks come from its own threads.
class Scheduler {
 public:
  struct Callbacks {
    std::function<void(Result)> onResult;
    std::function<void(size_t done, size_t total)> onIndexProgress;
    std::function<void()> onIndexEnd;
  };

  /// What it needs of a driver::Driver.
  struct Analyser {
    std::function<std::shared_ptr<const ide::Snapshot>(const ide::Request&)> analyse;
    std::function<void()> refresh;
  };

  Scheduler(Analyser driver, Callbacks callbacks) : driver_(std::move(driver)), callbacks_(std::move(callbacks)) {}
  ~Scheduler();

  void setRoots(std::vector<Name> roots);
  /// Opens the file if it is new.
  void update(Name path, Text text);
  void close(Name path);
  /// Something on disk has changed. A running analysis ends first, so a stream of changes can't hold results back.
  void refresh();
  /// The question that would be put to the driver now. Empty if the file isn't open.
  std::optional<ide::Request> requestFor(Name path);

 private:
  enum class Indexing : uint8_t { Idle, Running, Done };

  struct OpenFile {
    Text text;
    std::optional<workspace::Targets> targets;
    std::shared_ptr<const ide::Snapshot> latest;
    std::shared_ptr<const ide::Snapshot> seed;  ///< The newest result that holds this file, maybe a neighbour's.
    bool isEdited = false;                      ///< Since its neighbours were last scheduled.
    Indexing indexing = Indexing::Idle;
  };

  void catchUpWithDisk();
  Queue::Task analysisOf(Name path);
  void schedule(Name path, Queue::Urgency urgency);
  void scheduleReadersOf(Name path, const std::shared_ptr<const ide::Snapshot>& seed);
  void analyse(Name path, const std::stop_token& stop);
  void record(const Result& result, const ide::Request& request);
  void index(Name path, ide::Request request, const std::stop_token& stop);

  const Analyser driver_;
  const Callbacks callbacks_;
  std::mutex mutex_;
  std::vector<Name> roots_;
  bool hasDiskChanged_ = false;  ///< Since the last analysis began.
  std::map<Name, OpenFile> files_;
  Queue analyses_;
  Queue indexer_;
};

}  // namespace mpils::lsp
