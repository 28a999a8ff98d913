// What one build of mpils says about each project of a folder, and the file that keeps it between comparisons.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "protocol/json.h"

namespace mpils::compare {

/// One `mpils check` of one project.
struct Run {
  std::string failure;   ///< A crash, a time-out or unreadable output. Empty if there is a report.
  double seconds = 0;    ///< CPU time, with that of the workers.
  protocol::Json files;  ///< As `check --format json` printed them.
};

struct Results {
  std::vector<std::string> checkArguments;
  std::map<std::string, Run> projects;
};

/// Runs `mpils check .` in `project`, with an empty cache.
Run runCheck(const std::string& mpils, const std::string& project, const std::vector<std::string>& arguments,
             int timeoutSeconds);

/// Both throw with a text for the user.
Results loadResults(const std::string& path);
void saveResults(const std::string& path, const Results& results);

}  // namespace mpils::compare
