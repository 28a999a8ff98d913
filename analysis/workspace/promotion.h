// Old Fortran is often built with a flag that makes every default REAL 8 bytes, and few users tell us so. The code
// does: it hands such variables to MPI as double precision. Its files are then read as its compiler reads them.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/frontend/fortran/resolver.h"

namespace mpils::workspace {

struct RealUsage;

/// A fortran::Resolver that guesses the size of a default REAL where no flag gives it. A copy is cheap.
class PromotingResolver {
 public:
  std::vector<std::shared_ptr<const ir::Unit>> resolve(
      std::span<const std::shared_ptr<const fortran::ParsedFile>> files);

 private:
  struct Entry {
    std::shared_ptr<const fortran::ParsedFile> file;
    std::shared_ptr<const fortran::ParsedFile> promotedFile;
    std::shared_ptr<const ir::Unit> unit;  ///< As written.
    std::shared_ptr<const RealUsage> usage;
    std::shared_ptr<const ir::Unit> promotedUnit;
    std::shared_ptr<const RealUsage> promotedUsage;
  };

  fortran::Resolver asWritten_;
  fortran::Resolver promoted_;
  std::unordered_map<Name, Entry> entries_;
};

}  // namespace mpils::workspace
