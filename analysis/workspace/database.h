// Reads compile_commands.json as data. The compilers that it names are never run.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/base/name.h"

namespace mpils::workspace {

struct Command {
  std::vector<std::string> flags;  ///< As usableFlags leaves them.
  bool isComplete = true;          ///< No response file is missing.
  bool namesMpi = false;           ///< The compiler is one of MPI's wrappers, or is given MPI's folders.
};

/// The paths below a project's root are spelled as the root is, whatever links the build went through.
using Database = std::unordered_map<Name, Command>;

/// The databases in `root` or its build folders, else the nearest one above it.
std::vector<std::filesystem::path> findDatabases(const std::filesystem::path& root);

/// Adds the entries of the database at or in `place`. Of several for one file, the one that builds it with MPI counts,
/// else the first. Throws std::runtime_error with the file and the cause if it is unusable.
void readCompileDatabase(const std::filesystem::path& place, Name root, Database& database);

}  // namespace mpils::workspace
