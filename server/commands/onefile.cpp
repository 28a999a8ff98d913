#include "server/commands/onefile.h"

#include "analysis/project/paths.h"
#include "server/commands/terminal.h"
#include "server/reports/formats.h"

namespace mpils::commands {

std::shared_ptr<const driver::Snapshot> analyseOneFile(driver::Driver& driver, Name path) {
  std::string problem = driver::Disk().read(path).problem;
  if (problem.empty() && !project::languageOf(path.str())) problem = "has no C, C++ or Fortran extension";
  if (!problem.empty()) throw driver::InputError(reports::printable(reports::displayPath(path)) + ": " + problem);
  return driver.analyse({.targets = driver::groupByProject({&path, 1}).front(), .progress = terminalProgress()});
}

}  // namespace mpils::commands
