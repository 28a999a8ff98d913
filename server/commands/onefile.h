// `suggest` and `doctor` are about a single file.
#pragma once

#include "analysis/driver/driver.h"

namespace mpils::commands {

/// Throws InputError if `path` is no source file that can be read.
std::shared_ptr<const driver::Snapshot> analyseOneFile(driver::Driver& driver, Name path);

}  // namespace mpils::commands
