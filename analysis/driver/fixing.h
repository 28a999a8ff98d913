// Applies fixes until none is left. Two fixes that each pass alone may clash, so they go in one at a time.
#pragma once

#include "analysis/driver/driver.h"

namespace mpils::driver {

struct Fixed {
  struct Change {
    Text before;
    Text after;
  };

  std::map<Name, Change> changes;
  size_t count = 0;
  std::shared_ptr<const Snapshot> snapshot;  ///< Of the fixed text. Null if it was stopped.
};

struct FixOptions {
  bool includeUnsafe = false;  ///< Safe fixes always apply. With this, so does the first fix of every other finding.
  Name onlyIn;                 ///< If set, no other file changes.
};

/// Nothing is written.
Fixed fixAll(Driver& driver, Request request, const FixOptions& options);

}  // namespace mpils::driver
