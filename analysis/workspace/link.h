// A folder holds any number of programs and no word on which files make up which. Linking works that out from names.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <set>
#include "analysis/ir/program.h"

namespace mpils::workspace {

struct LinkOptions {
  /// Workspace::isInDatabase. May be empty.
  std::function<bool(Name path)> isInDatabase;
  /// Fills Program::sources. May be empty, and may return null.
  std::function<std::shared_ptr<const SourceText>(Name path)> readSource;
  unsigned jobs = 1;
  /// If there are any, only the programs whose mains stand in these files are wanted.
  std::set<Name> mainFiles;
};

/// One Program for each main, in the order of their paths, then library programs for the MPI code that none reaches.
/// Fortran units must have been resolved.
std::vector<ir::Program> link(std::span<const std::shared_ptr<const ir::Unit>> units, const LinkOptions& options = {});

}  // namespace mpils::workspace
