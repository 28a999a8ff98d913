// How good a model is, on functions that it was not trained on, beside what guessing the usual calls achieves.
#pragma once

#include <ostream>

#include "inference/decoding/decoder.h"
#include "inference/train/corpus.h"

namespace mpils::inference {

/// Programs that lost all their calls: F1 by language and threshold.
void evaluateRestoring(const Corpus& corpus, Decoder& decoder, std::ostream& out);
/// Functions that lost one call, at most `perFunction` of each in turn, and the alarms on untouched ones.
void evaluateNoticing(const Corpus& corpus, Decoder& decoder, int perFunction, std::ostream& out);
/// The verdicts on existing calls.
void evaluateDoubting(const Corpus& corpus, Decoder& decoder, std::ostream& out);
/// The time that the longest window takes, encoding included.
void evaluateSpeed(const Corpus& corpus, Network& network, std::ostream& out);

}  // namespace mpils::inference
