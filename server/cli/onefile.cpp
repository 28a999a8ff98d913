#include "server/cli/onefile.h"

#include "analysis/base/paths.h"
#include "protocol/encoding.h"
#include "server/cli/terminal.h"
#include "server/reports/formats.h"

namespace mpils::cli {

std::shared_ptr<const ide::Snapshot> analyseOneFile(ide::Driver& driver, Name path) {
  std::string problem = Disk().read(path).problem;
  if (problem.empty() && !languageOf(path.str())) problem = "has no C, C++ or Fortran extension";
  if (!problem.empty()) throw InputError(protocol::printable(reports::displayPath(path)) + ": " + problem);
  return driver.analyse({.targets = ide::groupByProject({&path, 1}).front(), .progress = terminalProgress()});
}

}  // namespace mpils::cli
