// Training. Equal options give equal weights, however often the run is stopped and resumed.
#pragma once

#include <filesystem>
#include <ostream>

#include "inference/network/weights.h"
#include "inference/train/corpus.h"

namespace mpils::inference {

struct FitOptions {
  /// Receives the weights with the lowest validation loss so far. The latest ones and the checkpoint go beside it.
  std::filesystem::path output;
  uint64_t seed = 1;
  uint32_t width = 64;
  uint32_t layers = 4;
  uint32_t heads = 4;
  size_t routines = 56;
  size_t leastRepositories = 10;  ///< That must have a token for it to enter the vocabulary.
  int rounds = 480;
  int examplesPerRound = 512;
  int positionsPerStep = 1024;
  int validationExamples = 500;
  int roundsPerCheckpoint = 20;
  int stopAfter = 0;  ///< If not 0, stops at that round, to be resumed.
  double rate = 4e-3;
  double weightDecay = 0.25;
  double dropout = 0.1;
  double generatedShare = 0.4;  ///< Of the examples, if the corpus has generated functions.
  double noise = 0.25;
};

/// Resumes from the checkpoint if there is one. Throws FileError.
void fit(const Corpus& training, const Corpus& validation, const FitOptions& options, std::ostream& progress);

}  // namespace mpils::inference
