// Which changes on disk matter. Builds and runs write many files, and some editors report them all.
#pragma once

#include <span>

#include "server/lsp/state.h"

namespace mpils::lsp {

/// The glob patterns that the editor is asked to watch.
std::span<const std::string_view> watchedPatterns();

struct FileEvents {
  bool concernAnalyses = false;
  bool concernMeasurements = false;
};

/// `changes` is that of a `workspace/didChangeWatchedFiles`.
FileEvents judgeFileEvents(const nlohmann::json& changes, const State& state, std::span<const Name> roots);

}  // namespace mpils::lsp
