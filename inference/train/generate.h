// Adds functions drawn from a grammar to a corpus. They go through the C front end as any other code does.
#pragma once

#include "inference/train/corpus.h"

namespace mpils::inference {

/// Returns how many were added. Throws FileError.
size_t addGenerated(Corpus& corpus, const std::filesystem::path& grammar, size_t count);

}  // namespace mpils::inference
