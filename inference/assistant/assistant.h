// The model proposes and the checker verifies: this is where the two meet.
#pragma once

#include <atomic>
#include <functional>

#include "analysis/ide/driver.h"
#include "inference/assistant/mending.h"

namespace mpils::model {

/// Thread-safe. Without a working model it has nothing to add, and says why once.
class Assistant {
 public:
  Assistant(ide::Driver& driver, std::function<void(const std::string&)> tell)
      : driver_(driver),
        tell_(std::move(tell)),
        advisor_(inference::defaultWeights(), driver.options().isInteractive ? "" : driver.options().cacheFolder) {}

  /// Adds the model's findings to a file's report, and marks those of the checker that it confirms.
  /// Returns whether the report changed.
  bool review(const ide::Snapshot& snapshot, ide::FileReport& report, const std::stop_token& stop = {});
  /// The model's suggestions that the checker doesn't refute, with the calls that the checker's own fixes would insert.
  std::vector<Suggestion> suggest(const ide::Snapshot& snapshot, Name path);
  /// The file with those of them that the checker shows to be needed.
  Mending mend(const std::shared_ptr<const ide::Snapshot>& snapshot, Name path);
  std::vector<inference::Completion> complete(const ide::Snapshot& snapshot, Name path, uint32_t offset);

  /// Ends a question that the worker is busy with, and refuses later ones.
  void shutDown() { shutdown_.request_stop(); }

 private:
  template <class Question>
  auto ask(const ide::Snapshot& snapshot, Name path, Question question);
  /// False if the checker refutes it or has said it already.
  bool admit(const ide::Snapshot& snapshot, Finding& suspicion, std::vector<Finding>& findings,
             const std::stop_token& stop);

  ide::Driver& driver_;
  std::function<void(const std::string&)> tell_;
  inference::Advisor advisor_;
  std::stop_source shutdown_;
  std::atomic<bool> hasTold_ = false;
  std::atomic<int> failuresInARow_ = 0;
};

}  // namespace mpils::model
