// One question to the driver: which files to report on, and what stands in for the disk.
#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "analysis/base/files.h"
#include "analysis/workspace/targets.h"

namespace mpils::ide {

struct Snapshot;

struct Request {
  workspace::Targets targets;
  Buffers buffers;
  /// An earlier result for these files or their neighbours. What still holds of it is reused.
  std::shared_ptr<const Snapshot> earlier;
  /// If false and many files on disk are yet to be parsed, the result is pending and has no findings.
  bool mayWait = true;
  bool onlyParse = false;            ///< Fills Snapshot::sources, and analyses nothing.
  bool needsAllDefinitions = false;  ///< Also in a project that doesn't use MPI.
  std::stop_token stop;
  workspace::Progress progress;
};

}  // namespace mpils::ide
