// How severities, families and origins are spelled in reports and settings.
#pragma once

#include <array>
#include <string_view>

#include "analysis/base/finding.h"

namespace mpils {

constexpr std::array<std::string_view, 9> familyNames{"matching", "collective", "argument",  "request", "lifecycle",
                                                      "rma",      "data",       "redundant", "upgrade"};

constexpr std::string_view nameOf(Family family) { return familyNames.at(static_cast<size_t>(family)); }

constexpr std::string_view nameOf(Severity severity) {
  return std::array{"error", "warning", "info", "hint"}.at(static_cast<size_t>(severity));
}

constexpr std::string_view nameOf(Origin origin) {
  return std::array{"analysis", "model", "both"}.at(static_cast<size_t>(origin));
}

inline bool isAlarm(const Finding& finding) { return finding.severity <= Severity::Warning; }

}  // namespace mpils
