// `suggest` and `doctor` are about a single file.
#pragma once

#include "analysis/ide/driver.h"

namespace mpils::cli {

/// Throws InputError if `path` is no source file that can be read.
std::shared_ptr<const ide::Snapshot> analyseOneFile(ide::Driver& driver, Name path);

}  // namespace mpils::cli
