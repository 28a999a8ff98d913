// What mpils asks the model worker about one function, and what it hears back.
#pragma once

#include <vector>

#include "inference/encoding/example.h"
#include "inference/encoding/sketch.h"

namespace mpils::inference {

/// Chosen on the validation repositories; docs/model.md has the figures.
namespace threshold {
constexpr float guess = 0.01F;           ///< Below this a call is never listed.
constexpr float guessInBareMain = 0.1F;  ///< The same in a main without calls, which gets many guesses.
constexpr float likely = 0.25F;          ///< Worth inserting for a user who says that calls are missing.
constexpr float sequel = 0.5F;           ///< The same, for a call that only the inserted ones call for.
constexpr float suspicion = 0.75F;       ///< Worth interrupting a user who didn't ask.
constexpr float dispute = 0.7F;          ///< The same, for an existing call.
}  // namespace threshold

enum class Task : uint8_t {
  Review,    ///< What is worth saying unasked.
  Restore,   ///< The likely calls, and guesses that have no arguments yet.
  Fill,      ///< The arguments of `routine` at `gap`.
  Complete,  ///< The likeliest whole calls at `gap`.
};

struct Request {
  Task task = Task::Review;
  Sketch sketch;
  int32_t gap = 0;
  mpi::RoutineId routine = 0;
};

struct Proposal {
  int32_t gap = 0;
  Call call;  ///< An argument is noOperand if nothing in scope fits.
  float confidence = 0;
  float order = 0;
};

/// About an existing call.
struct Dispute {
  int32_t step = 0;
  Verdict verdict = Verdict::Fine;
  float confidence = 0;
  int32_t parameter = -1;  ///< The one that seems wrong.
  OperandId replacement = noOperand;
};

struct Reply {
  std::vector<Proposal> proposals;  ///< In the order in which they would run. Completions are most likely first.
  std::vector<Dispute> disputes;
};

}  // namespace mpils::inference
