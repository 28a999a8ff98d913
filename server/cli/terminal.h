// Colour and progress are for people, so they appear on a terminal only.
#pragma once

#include "analysis/ide/request.h"

namespace mpils::cli {

/// Whether standard output is a terminal whose user hasn't set NO_COLOR.
bool wantsColour();

/// Prints a line on standard error.
void complain(const std::string& problem);

/// Keeps one line of progress on standard error, and clears it when the work is done. Empty off a terminal.
workspace::Progress terminalProgress();

}  // namespace mpils::cli
