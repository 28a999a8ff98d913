// What the directives of a file say about other builds of it: its #if branches, its macros, and the lines that only a
// compiler with OpenMP or OpenACC reads. The IR shows one build, so this comes from the text.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <mutex>
#include "analysis/base/text.h"
#include "analysis/edit/hooks.h"
#include "analysis/edit/tokens.h"

namespace mpils::edit {

/// The outcome of one preprocessor test. Tests are compared as text, in which `#ifdef X` is `defined(X)`.
struct Term {
  std::string test;
  bool holds = true;

  friend auto operator<=>(const Term&, const Term&) = default;
};

using Conditions = std::set<Term>;

enum class Presence : uint8_t { Always, Sometimes, Never };

/// Whether code that needs `needed` is compiled in the builds where `given` holds.
Presence presenceOf(const Conditions& needed, const Conditions& given);
/// The line that opens a branch for exactly these conditions.
std::string spell(const Conditions& conditions);

struct Branch {
  uint32_t begin = 0;  ///< Its text, between two directive lines.
  uint32_t end = 0;
  uint32_t group = 0;     ///< Where its #if begins.
  Conditions conditions;  ///< With those of the branches around it.
};

struct Macro {
  std::string_view name;
  uint32_t begin = 0;  ///< What follows the name and the parameters.
  uint32_t end = 0;
  std::vector<std::string_view> parameters;
};

/// With its continuation lines.
struct ThreadLine {
  uint32_t begin = 0;
  uint32_t end = 0;
  /// In lower case and outside parentheses, from "omp", "acc" or "cuf" on. None for a Fortran statement after `!$` or
  /// `D`.
  std::vector<std::string> words;
};

class Directives {
 public:
  Directives(std::shared_ptr<const SourceText> source, Language language);

  const Scan& scan() const { return scan_; }
  bool isFortran() const { return isFortran_; }
  std::vector<Token> tokens(size_t begin, size_t end) const { return tokensOf(scan_, begin, end, isFortran_); }
  /// Each list is in the order of the text. An include guard makes no branch.
  const std::vector<Branch>& branches() const { return branches_; }
  const std::vector<Macro>& macros() const { return macros_; }
  /// Named constants, each with the text after its `=`.
  const std::vector<Macro>& constants() const;
  const std::vector<Hook>& hooks() const;
  const std::vector<ThreadLine>& threadLines() const { return threadLines_; }
  /// What text that is inserted at `offset` would need to be compiled.
  const Conditions& conditionsAt(uint32_t offset) const;

 private:
  class Reader;

  std::shared_ptr<const SourceText> source_;
  bool isFortran_;
  Scan scan_;
  std::vector<Branch> branches_;
  std::vector<Macro> macros_;
  std::vector<ThreadLine> threadLines_;
  /// These take every token of the file, and only the proof of advice asks for them.
  mutable std::once_flag hasConstants_, hasHooks_;
  mutable std::vector<Macro> constants_;
  mutable std::vector<Hook> hooks_;
};

/// Thread-safe. Each text is read once for as long as anything else holds it.
std::shared_ptr<const Directives> directivesOf(const std::shared_ptr<const SourceText>& source, Language language);

}  // namespace mpils::edit
