// The lines of a file that speak to the preprocessor, or that only some builds compile.
#pragma once

#include <string>
#include <vector>

#include "analysis/edit/scan.h"

namespace mpils::edit {

/// With its continuations.
struct Directive {
  uint32_t begin = 0;  ///< The start of its first line.
  uint32_t end = 0;
  /// "ifdef", "define", "pragma"; "omp", "acc" or "cuf" in either language; "$" for Fortran's `!$` and `D` lines.
  std::string name;
  std::string rest;  ///< Without comments and the blanks around it.

  bool isForThreads() const { return name == "omp" || name == "acc" || name == "cuf"; }
  bool isStatement() const { return name == "$"; }
};

std::vector<Directive> directiveLinesOf(const Scan& scan, Language language);

}  // namespace mpils::edit
