// The files of one run of the Resolver: which definition a module's name means, and the scopes opened so far.
#pragma once

#include <map>
#include <span>
#include <unordered_set>

#include "analysis/frontend/fortran/environment.h"
#include "analysis/frontend/fortran/types.h"

namespace mpils::fortran {

class Project {
 public:
  struct Definition {
    const ParsedFile* file = nullptr;
    const Scope* scope = nullptr;
  };

  explicit Project(std::span<const std::shared_ptr<const ParsedFile>> files);

  /// The one in the same file, else in the nearest folder. Null if there is none.
  const Definition* definition(Name module, const ParsedFile& user);
  bool isDefinedTwice(Name module) const;
  Environment* module(Name name, const ParsedFile& user);
  /// Of one of a file's outermost scopes. Null while it is being opened, which only a cycle of modules meets.
  Environment* environment(const ParsedFile& file, const Scope& scope);

  Symbol* supplied(Name module, Name name);
  Symbol& unresolved(Name name);

  /// By link name.
  std::unordered_map<Name, RecordLayout> records;

 private:
  std::unordered_map<Name, std::vector<Definition>> modules_;
  std::unordered_map<const ParsedFile*, std::unordered_map<Name, const Definition*>> choices_;
  std::unordered_map<const Scope*, std::unique_ptr<Environment>> environments_;
  std::unordered_map<Name, std::unordered_map<Name, std::optional<Symbol>>> supplied_;
  std::unordered_map<Name, Symbol> unresolved_;
};

/// A few characters that tell files apart in link names.
std::string pathTag(Name path);

}  // namespace mpils::fortran
