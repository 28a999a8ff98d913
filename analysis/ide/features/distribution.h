// The conversion of a serial program as the command and the code action offer it: parsed and checked again first.
#pragma once

#include "analysis/ide/driver.h"
#include "analysis/parallelize/parallelize.h"

namespace mpils::features {

struct Distribution {
  parallelize::Outcome outcome;
  std::shared_ptr<const ide::Snapshot> serial;  ///< What the edits count in. Null if it was stopped.
  Text text;                                    ///< Of the new program. Null if it was refused or stopped.
};

/// The facts of the program whose `main` is in the file, or else of any that has code there. Null if there is none.
const flow::Facts* factsFor(const ide::Snapshot& snapshot, Name path);

/// `request` is one for `path`, and `loop` is as in parallelize::distribute.
Distribution distribute(ide::Driver& driver, ide::Request request, Name path,
                        std::optional<uint32_t> loop = std::nullopt);

}  // namespace mpils::features
