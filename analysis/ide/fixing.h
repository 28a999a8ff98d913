// Applies fixes until none is left. Two fixes that each pass alone may clash, so what goes in together is tried
// together.
#pragma once

#include <set>

#include "analysis/ide/driver.h"

namespace mpils::ide {

struct Fixed {
  struct Change {
    Text before;
    Text after;
  };

  std::map<Name, Change> changes;  ///< A file that has several names is here under one.
  size_t count = 0;
  std::set<Name> spared;                     ///< The files that a fix was left out for, as they may not be edited.
  std::shared_ptr<const Snapshot> snapshot;  ///< Of the fixed text. Null if it was stopped.
};

struct FixOptions {
  bool includeUnsafe = false;  ///< Safe fixes always apply. With this, so does the first fix of every other finding.
  Name onlyIn;                 ///< If set, no other file changes.
  /// If set, a fix that needs any file that it refuses is not applied at all.
  std::function<bool(Name)> mayEdit;
};

/// Nothing is written.
Fixed fixAll(Driver& driver, Request request, const FixOptions& options);

}  // namespace mpils::ide
