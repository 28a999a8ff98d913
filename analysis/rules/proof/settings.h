// The numbers and handles that a build chooses: macros and constants that an #if defines, and those made of them.
#pragma once

#include <set>
#include <string>

#include "analysis/rules/proof/builds.h"

namespace mpils::rules {

class Settings {
 public:
  struct Use {
    int32_t offset = 0;  ///< As in a span.
    Name name;
  };

  Settings(const ir::Program& program, const Builds& builds);

  /// Where the function's text names one, in order.
  std::vector<Use> usesIn(const ir::Function& function) const;

 private:
  const ir::Program& program_;
  std::set<std::string, std::less<>> names_;  ///< A Fortran constant's is in lower case.
};

/// Puts a variable in the place of each constant that stands at one of `uses`. Runs still see today's value, but flow
/// facts know only that all ranks share it. Moves statements, but no expression.
void hideValues(ir::Function& function, const std::vector<Settings::Use>& uses);

}  // namespace mpils::rules
