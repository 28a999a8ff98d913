// What a check needs to word and file a finding.
#pragma once

#include <string>

#include "analysis/flow/facts.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

inline Detection& report(std::vector<Detection>& found, ir::Site site, Severity severity, std::string message) {
  return found.emplace_back(Finding{.severity = severity, .message = std::move(message)}, site);
}

/// "line 40", or "line 40 of halo.c", for someone who is reading at `reader`.
inline std::string lineOf(const Context& context, const Location& place, ir::Site reader) {
  return ir::describeLine(context.program, place, context.program.locate(*reader.function).path);
}

}  // namespace mpils::rules
