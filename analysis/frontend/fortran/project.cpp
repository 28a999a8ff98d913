#include "analysis/frontend/fortran/project.h"

#include <algorithm>
#include <charconv>

#include "analysis/base/paths.h"
#include "analysis/frontend/fortran/supplied.h"

namespace mpils::fortran {

Project::Project(std::span<const std::shared_ptr<const ParsedFile>> files) {
  for (const auto& file : files) {
    for (const Scope& scope : file->scopes) {
      if (scope.kind == ScopeKind::Module || scope.kind == ScopeKind::Submodule) {
        modules_[scope.name].push_back({file.get(), &scope});
      }
    }
  }
}

const Project::Definition* Project::definition(Name module, const ParsedFile& user) {
  const auto candidates = modules_.find(module);
  if (candidates == modules_.end()) return nullptr;
  if (candidates->second.size() == 1) return candidates->second.data();
  const Definition*& choice = choices_[&user][module];
  // Equally near ones are mostly variants for a build to pick from, unless one belongs to another program.
  const auto remoteness = [&](const Definition& one) {
    const bool hasProgram = std::ranges::count(one.file->scopes, ScopeKind::Program, &Scope::kind) > 0;
    return std::tuple(one.file != &user, folderDistance(user.path, one.file->path), hasProgram, one.file->path);
  };
  if (!choice) choice = &*std::ranges::min_element(candidates->second, {}, remoteness);
  return choice;
}

bool Project::isDefinedTwice(Name module) const {
  const auto found = modules_.find(module);
  return found != modules_.end() && found->second.size() > 1;
}

Environment* Project::module(Name name, const ParsedFile& user) {
  const Definition* found = definition(name, user);
  return found ? environment(*found->file, *found->scope) : nullptr;
}

Environment* Project::environment(const ParsedFile& file, const Scope& scope) {
  const auto [entry, isNew] = environments_.try_emplace(&scope);
  std::unique_ptr<Environment>& environment = entry->second;
  if (isNew) {
    Environment* host = scope.kind == ScopeKind::Submodule ? module(scope.parent, file) : nullptr;
    environment = std::make_unique<Environment>(*this, file, scope, host);
  }
  return environment.get();
}

Symbol* Project::supplied(Name module, Name name) {
  if (!isSuppliedModule(module)) return nullptr;
  const auto [entry, isNew] = supplied_[module].try_emplace(name);
  if (isNew) entry->second = suppliedSymbol(module, name);
  return entry->second ? &*entry->second : nullptr;
}

Symbol& Project::unresolved(Name name) {
  const auto [entry, isNew] = unresolved_.try_emplace(name);
  if (isNew) {
    entry->second = {.declaration = {.name = name},
                     .isUnresolved = true,
                     .type = ir::Type(),
                     .storage = ir::Expr{.kind = ir::ExprKind::Global, .name = Name("?::" + name.str())}};
  }
  return entry->second;
}

std::string pathTag(Name path) {
  char digits[8];
  const auto hash = static_cast<uint32_t>(std::hash<std::string>()(path.str()));
  return {digits, std::to_chars(digits, std::end(digits), hash, 16).ptr};
}

}  // namespace mpils::fortran
