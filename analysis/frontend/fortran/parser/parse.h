// The way into the Fortran front end. Only Flang's prescanner and parser run: its semantics pass aborts on half-typed
// code, and needs every module compiled.
#pragma once

#include <list>

#include "analysis/frontend/fortran/parsed.h"
#include "analysis/frontend/fortran/parser/cache.h"
#include "analysis/frontend/request.h"

namespace mpils::flang {

/// Remembers the procedures of open files. What it returns never depends on that.
class Parser {
 public:
  fortran::ParsedFile parse(const frontend::ParseRequest& request);
  /// How many procedures the last request didn't have to parse.
  size_t reusedProcedures() const { return reusedProcedures_; }

 private:
  std::list<std::pair<Name, ProcedureCache>> caches_;  ///< The latest first.
  size_t reusedProcedures_ = 0;
};

}  // namespace mpils::flang
