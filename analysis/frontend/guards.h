// Much MPI code hides behind a macro that only the build defines. Without a compile database it has to be guessed,
// before preprocessing, from an outline of the text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <unordered_map>
#include "analysis/base/name.h"
#include "analysis/mpi/routine.h"

namespace mpils::frontend {

struct Outline {
  struct Include {
    std::string spelling;
    bool isAngled = false;
  };
  struct Call {
    mpi::RoutineId routine = 0;
    uint32_t begin = 0;  ///< Of the routine's name.
    uint32_t end = 0;
  };

  std::vector<Include> includes;    ///< Of every branch.
  std::vector<Call> mpiCalls;       ///< Of every branch, but not those in directives.
  std::vector<std::string> guards;  ///< The macros to define as 1 so that MPI code is compiled. Sorted.
  bool mentionsMpi = false;
  bool usesCxxBindings = false;  ///< `MPI::`, which MPI 3.0 removed.
};

/// The latest outline of each header, with a hash of its text.
using OutlineMemo = std::unordered_map<Name, std::pair<uint64_t, Outline>>;

Outline outlineOf(std::string_view text, bool isFortran);

bool isMacroName(std::string_view word);
/// USE_MPI, HAVE_MPI_H, FOO_ENABLE_MPI, MPI_ON, _MPI. These are defined wherever they are tested, so that a file with
/// no MPI call of its own agrees with the others on what a structure holds and which helpers run.
bool isMpiSwitch(std::string_view macro);
/// Whether the macro's name says that it may switch MPI on or off.
bool concernsMpi(std::string_view macro);

/// Whether an include names MPI's own header, in whatever folder.
bool isMpiInclude(std::string_view spelling);

}  // namespace mpils::frontend
