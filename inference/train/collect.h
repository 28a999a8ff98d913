// Builds a corpus from source code, with the same front ends that serve the editor.
#pragma once

#include <filesystem>
#include <ostream>

#include "inference/train/corpus.h"

namespace mpils::inference {

struct CollectOptions {
  /// A table with a heading line and tabs. Of its columns, `name` (or else `repo`) is the repository's folder under
  /// `folder`; `licence` and `kind` are recorded. Without a list, each subfolder is a repository.
  std::filesystem::path list;
  std::filesystem::path folder;
  std::filesystem::path exclusions;  ///< A table of the `repo` and `path` of files to leave out.
  std::filesystem::path cache;       ///< Keeps each repository's IR, so that a later run need not parse it again.
  std::filesystem::path grammar;     ///< If given, functions drawn from it join the corpus.
  size_t generatedFunctions = 5000;
  size_t maxFiles = 1500;     ///< That use MPI, of one repository.
  size_t maxCxxFiles = 1500;  ///< They take ten times as long to parse.
};

/// Reports what it took and what it skipped, and why. Throws FileError.
Corpus collect(const CollectOptions& options, std::ostream& report);

}  // namespace mpils::inference
