// The transformer and its three heads. network.cpp is the only file that includes LibTorch.
#pragma once

#include <memory>
#include <span>

#include "inference/encoding/example.h"
#include "inference/network/weights.h"

namespace mpils::inference {

/// Sums of negative log-likelihoods.
struct Losses {
  double gaps = 0;
  double verdicts = 0;
  double arguments = 0;
  int64_t windows = 0;
  int64_t questions = 0;

  Losses& operator+=(const Losses& other);
};

/// AdamW's state, laid out as Weights::values.
struct Moments {
  std::vector<float> mean;
  std::vector<float> variance;
  int64_t steps = 0;
};

struct Lesson {
  double rate = 0;
  double weightDecay = 0;
  double dropout = 0;
  uint64_t seed = 0;
};

void useThreads(int count);

/// The values of `ancestor`, a network of the same size, laid out for the tokens and routines of `heir`. A token that
/// is new means nothing yet, and a routine that is new keeps the heir's values. Throws FileError.
std::vector<float> inheritedValues(Weights heir, Weights ancestor);

class Network {
 public:
  /// Learns into `weights` and measures what they hold, so they must outlive it. Without values they get random ones
  /// from `seed`. Throws FileError if the values don't fit the sizes.
  explicit Network(Weights& weights, uint64_t seed = 0);
  ~Network();

  const Weights& weights() const;
  Reading read(const Window& window);
  /// The probability of each candidate. The question is about the window that was read last.
  std::vector<float> answer(const Question& question);

  Losses measure(std::span<const Example> examples);
  /// One step of gradient descent.
  Losses learn(std::span<const Example> examples, const Lesson& lesson, Moments& moments);

 private:
  friend std::vector<float> inheritedValues(Weights heir, Weights ancestor);

  class Graph;
  std::unique_ptr<Graph> graph_;
};

}  // namespace mpils::inference
