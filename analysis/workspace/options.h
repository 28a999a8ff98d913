// What the caller of the driver chooses. Each wins over mpils.toml.
#pragma once

#include <string>
#include <vector>

namespace mpils::workspace {

struct Options {
  std::vector<int> rankCounts;
  std::vector<std::string> flags;  ///< Compiler flags. Paths count from the current folder.
  std::string buildFolder;
  unsigned jobs = 1;
  /// Buffers are being edited: they get workers of their own, which keep what speeds up the next parse.
  bool isInteractive = false;
  std::string cacheFolder;  ///< Keeps parses and reports between runs. Empty for none.
};

}  // namespace mpils::workspace
