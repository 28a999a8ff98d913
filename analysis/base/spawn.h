// Starts other programs. No shell reads their arguments.
#pragma once

#include <sys/types.h>
#include <map>
#include <string>
#include <vector>

namespace mpils {

struct Launch {
  std::vector<std::string> arguments;              ///< The first is looked up on PATH.
  std::map<std::string, std::string> environment;  ///< On top of ours.
  std::string folder;                              ///< Empty for the current one.
  /// Each is a descriptor of ours, and the number that it gets there. They are set in order.
  std::vector<std::pair<int, int>> descriptors;
  bool hasInput = true;  ///< If not, it reads /dev/null.
};

/// Throws std::system_error.
pid_t spawn(const Launch& launch);
/// Waits for a child to end, and returns its status as `waitpid` gives it.
int awaitExit(pid_t child);

}  // namespace mpils
