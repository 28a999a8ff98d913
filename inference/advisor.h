// The model as the rest of mpils sees it: a linked program in, suggestions and suspicions out. LibTorch stays in the
// worker mpils-model, which starts with the first question. Answers are cached by each function's content.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/base/finding.h"
#include "analysis/ir/program.h"
#include "inference/encoding/clue.h"

namespace mpils::inference {

/// The weights are missing or damaged, or the worker failed. The text is for the user, who should hear it once.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call that the model would insert.
struct Suggestion {
  Location location;  ///< The statement beside which it goes.
  uint32_t line = 0;  ///< The line of the input before which it goes.
  std::string function;
  std::vector<std::string> arguments;  ///< Without Fortran's `ierror`.
  double confidence = 0;
  bool isLikely = false;     ///< False for a guess that is listed only because little else is.
  bool isCalledFor = false;  ///< A clue names its kind.
  std::vector<Edit> edits;   ///< Insert this call alone. Empty if it can't be written safely.
};

struct Restoration {
  std::vector<Suggestion> suggestions;  ///< Most confident first: the likely ones, and a few guesses.
  /// The edits that insert the suggestions with these numbers together. It uses the program that was asked about.
  std::function<std::vector<Edit>(const std::vector<size_t>&)> together;
};

/// A whole call for the place where one is being typed.
struct Completion {
  std::string function;
  std::string text;  ///< From the routine's name to the closing parenthesis.
  double confidence = 0;
};

/// $MPILS_WEIGHTS, or else the weights that were installed with mpils.
std::filesystem::path defaultWeights();

/// Safe to use from any thread. Each question is about the functions that `program.units` define in the file `path`,
/// whose text `program.sources` must hold, and throws ModelError if the model can't be asked.
class Advisor {
 public:
  explicit Advisor(std::filesystem::path weights = defaultWeights(), std::string cacheFolder = {});
  ~Advisor();

  /// Only what the model is nearly sure of, in order of place. The checker has not yet verified the fixes.
  std::vector<Finding> review(const ir::Program& program, Name path, const std::stop_token& abandon = {});
  /// For a user who believes that calls are missing, up to all of them.
  Restoration suggest(const ir::Program& program, Name path, std::span<const Clue> clues = {},
                      const std::stop_token& abandon = {});
  /// Most likely first. The half-typed statement at `offset` is ignored.
  std::vector<Completion> complete(const ir::Program& program, Name path, uint32_t offset,
                                   const std::stop_token& abandon = {});

  /// How many functions were sketched, and how many sent to the worker. The others were remembered.
  std::pair<size_t, size_t> workDone() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mpils::inference
