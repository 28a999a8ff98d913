// A conversion is proved for one output of the preprocessor. Each macro that a build could set otherwise is either
// shown not to matter, or tested at the top of the result, so that such a build stops with the reason.
#pragma once

#include "analysis/ir/program.h"
#include "analysis/parallelize/build.h"

namespace mpils::parallelize {

struct MacroGuard {
  std::string macro;
  std::vector<std::string> lines;  ///< For the preprocessor.
  /// It is an integer that only statements use, so a plan may do without its value, and the result without the guard.
  bool mayStayOpen = false;
};

struct MacroSurvey {
  std::vector<MacroGuard> guards;
  std::vector<std::string> refusals;  ///< For the macros that matter and can't be tested.
};

MacroSurvey surveyMacros(const Build& build, const ir::Program& program);

/// Puts the guards at the top of the file to convert.
Edit guardsAtTop(const Build& build, std::span<const MacroGuard> guards);

}  // namespace mpils::parallelize
