// The builds of a program in which one call is compiled, and the text that differs among them.
#pragma once

#include <map>
#include <unordered_map>

#include "analysis/edit/directives.h"
#include "analysis/ir/program.h"

namespace mpils::rules {

/// Null if the program lacks the function's text.
std::shared_ptr<const edit::Directives> directivesOf(const ir::Program& program, const ir::Function& function);
/// The outcomes of #if tests that hold wherever the site is compiled.
edit::Conditions conditionsOf(const ir::Program& program, const ir::Site& site);

class Builds {
 public:
  struct Definition {
    const edit::Directives* file;
    const edit::Macro* macro;
  };

  Builds(const ir::Program& program, edit::Conditions given);

  /// The program's sources and headers.
  const std::map<Name, std::shared_ptr<const edit::Directives>>& files() const { return files_; }
  edit::Presence presenceOf(const edit::Conditions& needed) const { return edit::presenceOf(needed, given_); }
  edit::Presence presenceOf(const edit::Branch& branch) const { return presenceOf(branch.conditions); }
  /// Those of any of the builds. Empty if the word is no macro.
  const std::vector<Definition>& definitionsOf(std::string_view word) const;
  /// Whether the word is a macro that stands for other code in some builds, and not just for another number or type.
  bool varies(std::string_view word) const { return varying_.contains(word); }
  /// Whether it is a macro that holds a pragma.
  bool instructsCompiler(std::string_view word) const { return instructing_.contains(word); }
  /// Whether the word stands in a declaration that is weak.
  bool isWeak(std::string_view word) const { return weak_.contains(word); }
  /// Whether some code runs where the text has no call of it.
  bool hasHiddenCalls() const { return hasHiddenCalls_; }

 private:
  void addHooks(const edit::Directives& file);
  void spread(std::set<std::string_view>& macros) const;

  edit::Conditions given_;
  std::map<Name, std::shared_ptr<const edit::Directives>> files_;
  std::unordered_map<std::string_view, std::vector<Definition>> definitions_;
  std::unordered_map<std::string_view, std::vector<std::string_view>> users_;
  std::set<std::string_view> varying_;
  std::set<std::string_view> instructing_;
  std::set<std::string_view> weak_;
  bool hasHiddenCalls_ = false;
};

}  // namespace mpils::rules
