// The model proposes and the checker verifies: this is where the two meet.
#pragma once

#include <atomic>
#include <functional>

#include "analysis/driver/driver.h"
#include "inference/advisor.h"

namespace mpils::model {

struct Suggestion : inference::Suggestion {
  bool isVerified = false;  ///< Inserting it removes an error or warning, and adds none.
};

struct Restoration {
  std::vector<Suggestion> suggestions;  ///< Most confident first.
  std::vector<Edit> edits;              ///< Insert the likely ones together.
};

/// Thread-safe. Without a working model it has nothing to add, and says why once.
class Assistant {
 public:
  Assistant(driver::Driver& driver, std::function<void(const std::string&)> tell)
      : driver_(driver), tell_(std::move(tell)) {}

  /// Adds the model's findings to a file's report, and marks those of the checker that it confirms.
  /// Returns whether the report changed.
  bool review(const driver::Snapshot& snapshot, driver::FileReport& report, const std::stop_token& stop = {});
  /// The calls that the checker's fixes would insert, then the model's.
  Restoration suggest(const driver::Snapshot& snapshot, Name path);
  std::vector<inference::Completion> complete(const driver::Snapshot& snapshot, Name path, uint32_t offset);

  /// Ends a question that the worker is busy with, and refuses later ones.
  void shutDown() { shutdown_.request_stop(); }

 private:
  template <class Question>
  auto ask(const driver::Snapshot& snapshot, Name path, Question question);
  /// False if the checker refutes it or has said it already.
  bool admit(const driver::Snapshot& snapshot, Finding& suspicion, std::vector<Finding>& findings,
             const std::stop_token& stop);
  std::vector<Suggestion> checkerSuggestions(const driver::Snapshot& snapshot, Name path);

  driver::Driver& driver_;
  std::function<void(const std::string&)> tell_;
  inference::Advisor advisor_;
  std::stop_source shutdown_;
  std::atomic<bool> hasTold_ = false;
  std::atomic<int> failuresInARow_ = 0;
};

}  // namespace mpils::model
