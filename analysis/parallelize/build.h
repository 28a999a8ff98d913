// What the IR doesn't hold of a program: the flags that it was read with, and the text that the preprocessor saw.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/base/text.h"
#include "analysis/edit/directive_lines.h"

namespace mpils::parallelize {

using edit::Directive;

struct BuildFile {
  BuildFile(Name path, std::shared_ptr<const SourceText> text, Language language);

  /// Whether it lies between an #if and its #endif.
  bool isConditional(uint32_t offset) const;

  Name path;
  std::shared_ptr<const SourceText> text;
  Language language;
  edit::Scan scan;
  std::vector<Directive> directives;
};

struct Build {
  /// "line 3", or "line 3 of sizes.h".
  std::string line(const BuildFile& file, uint32_t offset) const;
  /// What -D and -U leave defined, with the values.
  std::map<std::string, std::string> givenMacros() const;

  std::vector<BuildFile> files;    ///< The one to convert, then the program's other sources and all that they include.
  std::vector<std::string> flags;  ///< Of the first, as project::usableFlags spells them.
  std::set<std::string> guessedMacros;  ///< Defined by mpils, because they seem to switch MPI on.
};

/// The identifiers in a directive's text, outside its strings.
std::vector<std::string> identifiersIn(std::string_view text);

}  // namespace mpils::parallelize
