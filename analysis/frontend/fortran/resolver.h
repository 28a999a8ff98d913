// Gives the names in parsed Fortran files their meaning, from the workspace's own sources, and yields the same IR as
// for C. Compilers' module files are never read.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/frontend/fortran/parsed.h"

namespace mpils::fortran {

struct ResolvedProcedures;

/// Remembers its results. A copy is cheap and shares them, which suits trying out a fix. Not thread-safe.
class Resolver {
 public:
  /// One unit for each of a project's files, in their order. A file given as the same object as last time keeps its
  /// unit, unless a module that it uses changed outside its procedures' bodies. A function that is unchanged and in
  /// the same place stays the same object, and a procedure whose Revision is known is not resolved again.
  std::vector<std::shared_ptr<const ir::Unit>> resolve(std::span<const std::shared_ptr<const ParsedFile>> files);

 private:
  struct Entry {
    std::shared_ptr<const ParsedFile> file;
    size_t interfaceHash = 0;  ///< Of what other files can see of this one.
    size_t importsHash = 0;    ///< Of what this one can see of others.
    std::shared_ptr<const ir::Unit> unit;
    std::shared_ptr<const ResolvedProcedures> procedures;
  };
  std::unordered_map<Name, Entry> entries_;
};

/// The modules that a file defines, and those that it uses without defining them, other than MPI's and the
/// standard's. With them a caller that was given one file can find the others to parse.
std::vector<Name> definedModules(const ParsedFile& file);
std::vector<Name> neededModules(const ParsedFile& file);

}  // namespace mpils::fortran
