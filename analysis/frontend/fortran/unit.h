// Builds one file's functions, globals and records.
#pragma once

#include "analysis/frontend/fortran/project.h"

namespace mpils::fortran {

/// What outermost procedures have added to a unit, by their Revision.
struct ResolvedProcedures {
  struct Entry {
    Location location;
    std::shared_ptr<const ir::Unit> part;
  };
  std::unordered_map<uint64_t, Entry> entries;
};

/// Takes over what it can of `procedures`, which must have seen the same modules, and leaves this file's there.
ir::Unit buildUnit(Project& project, const ParsedFile& file, ResolvedProcedures& procedures);

}  // namespace mpils::fortran
