// How good a model is, on functions that it was not trained on, beside what guessing the usual calls achieves.
#pragma once

#include <ostream>

#include "inference/network/ensemble.h"
#include "inference/train/corpus.h"

namespace mpils::inference {

struct EvaluateOptions {
  int deletions = 4;      ///< From each function, one at a time.
  bool byFolder = false;  ///< A row for each top folder of each repository, rather than for each language.
};

/// Programs that lost all their calls: F1 by threshold.
void evaluateRestoring(const Corpus& corpus, Ensemble& ensemble, const EvaluateOptions& options, std::ostream& out);
/// Functions that lost one call, and the alarms on untouched ones.
void evaluateNoticing(const Corpus& corpus, Ensemble& ensemble, const EvaluateOptions& options, std::ostream& out);
/// The verdicts on existing calls.
void evaluateDisputeing(const Corpus& corpus, Ensemble& ensemble, std::ostream& out);
/// The time that the longest window takes, encoding included.
void evaluateSpeed(const Corpus& corpus, Ensemble& ensemble, std::ostream& out);

}  // namespace mpils::inference
