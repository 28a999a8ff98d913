#include "analysis/rules/proof/builds.h"

#include <algorithm>

#include "analysis/rules/proof/vocabulary.h"

namespace mpils::rules {

using edit::Presence;
using edit::Token;

std::shared_ptr<const edit::Directives> directivesOf(const ir::Program& program, const ir::Function& function) {
  const auto found = program.sources.find(program.locate(function).path);
  return found == program.sources.end() ? nullptr : edit::directivesOf(found->second, function.language);
}

edit::Conditions conditionsOf(const ir::Program& program, const ir::Site& site) {
  const auto file = directivesOf(program, *site.function);
  return file ? file->conditionsAt(program.locate(site).begin) : edit::Conditions();
}

Builds::Builds(const ir::Program& program, edit::Conditions given) : given_(std::move(given)) {
  const auto addFile = [&](Name path, Language language) {
    const auto source = program.sources.find(path);
    if (source != program.sources.end() && !files_.contains(path))
      files_[path] = edit::directivesOf(source->second, language);
  };
  for (const auto& unit : program.units) {
    addFile(unit->path, unit->language);
    for (const Name path : unit->includes) addFile(path, unit->language);
  }
  for (const auto& [path, file] : files_) {
    addHooks(*file);
    for (const edit::Macro& macro : file->macros()) {
      const Presence presence = presenceOf(file->conditionsAt(macro.begin));
      if (presence == Presence::Never) continue;
      definitions_[macro.name].push_back({file.get(), &macro});
      for (const Token& token : file->tokens(macro.begin, macro.end)) {
        if (!token.isWord() || (isInertWord(token.text, file->isFortran()) && !isJump(token.text, file->isFortran())))
          continue;
        users_[token.text].push_back(macro.name);
        if (token.text == "_Pragma") instructing_.insert(macro.name);
        if (presence == Presence::Sometimes) varying_.insert(macro.name);
      }
    }
  }
  spread(instructing_);
  spread(varying_);
}

void Builds::addHooks(const edit::Directives& file) {
  const edit::Scan& scan = file.scan();
  for (const edit::Hook& hook : file.hooks()) {
    hasHiddenCalls_ |= hook.kind != edit::Hook::Kind::Weak;
    if (hook.kind != edit::Hook::Kind::Weak) continue;
    const size_t end =
        scan.isCode(hook.offset) ? scan.text().find_first_of("{;", hook.offset) : scan.lineEnd(hook.offset);
    for (const size_t start : scan.words(scan.lineStart(hook.offset), std::min(end, scan.text().size())))
      weak_.insert(scan.wordAt(start));
  }
}

/// Adds the macros that use those in the set.
void Builds::spread(std::set<std::string_view>& macros) const {
  std::vector<std::string_view> pending(macros.begin(), macros.end());
  while (!pending.empty()) {
    const auto users = users_.find(pending.back());
    pending.pop_back();
    if (users == users_.end()) continue;
    std::ranges::copy_if(users->second, std::back_inserter(pending),
                         [&](std::string_view user) { return macros.insert(user).second; });
  }
}

const std::vector<Builds::Definition>& Builds::definitionsOf(std::string_view word) const {
  static const std::vector<Definition> none;
  const auto found = definitions_.find(word);
  return found == definitions_.end() ? none : found->second;
}

}  // namespace mpils::rules
