// A skim of a file's tokens, a thousand times cheaper than a parse. It only chooses which files are worth parsing: no
// finding rests on it, and it errs towards too many.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/workspace/symbols.h"

namespace mpils::workspace {

/// Stands among `defines` for a BLOCK DATA unit, which nothing names.
constexpr std::string_view blockDataWord = "block data";

struct Skim {
  std::vector<Word> defines;    ///< Functions and modules that other files can name.
  std::vector<Word> variables;  ///< Global variables that it may define.
  std::vector<Word> uses;       ///< Identifiers in its code, and the names of included files, less its own functions.
  bool hasMain = false;         ///< Not under an #if.
  bool mentionsMpi = false;
};

Skim skimOf(std::string_view text, Language language);

}  // namespace mpils::workspace
