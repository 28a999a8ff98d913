// `mpils: ignore[rule, rule]` in a comment silences findings on its line, or on the next if it has a line to itself.
#pragma once

#include <string>
#include <vector>

#include "analysis/base/finding.h"
#include "analysis/base/text.h"

namespace mpils::ide {

struct Suppression {
  uint32_t line = 0;   ///< The one that it silences.
  std::string name;    ///< Of a rule or a family.
  uint32_t begin = 0;  ///< Of the name.

  bool covers(const Finding& finding, const SourceText& text) const;
};

std::vector<Suppression> suppressionsIn(const SourceText& text);

/// The edit that silences `finding` with a comment on a line of its own. Empty where no line can go.
std::optional<Edit> suppressionFor(const Finding& finding, const SourceText& text, Language language);

}  // namespace mpils::ide
