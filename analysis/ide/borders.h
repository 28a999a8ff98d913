// Reports on files whose check reaches into others: included files, and the files of a nested project.
#pragma once

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

/// An included file is as well checked as the sources that include it.
void addNotesOfIncluders(const Snapshot& snapshot, FileReport& report);

/// A program of a nested project is judged by that project's settings. This leaves what the outer programs show.
void dropFindingsOfNestedPrograms(const Snapshot& snapshot, FileReport& report);

}  // namespace mpils::ide
