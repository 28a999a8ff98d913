// Who defines and who mentions each link name: the tables that linking looks things up in.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/ir/unit.h"

namespace mpils::workspace {

template <class T>
struct Definition {
  size_t unit = 0;
  const T* entity = nullptr;
};

/// Each name's definitions are in the order of their units.
template <class T>
using Definitions = std::unordered_map<Name, std::vector<Definition<T>>>;

class LinkTables {
 public:
  explicit LinkTables(std::span<const std::shared_ptr<const ir::Unit>> unsorted);

  /// The functions that may come to call MPI, going by names alone.
  std::unordered_set<Name> namesReachingMpi() const;

  std::vector<std::shared_ptr<const ir::Unit>> units;  ///< Sorted by path.
  std::vector<bool> hasMain;
  Definitions<ir::PlacedFunction> functions;  ///< Without stubs of MPI routines.
  Definitions<ir::Global> globals;
  Definitions<ir::Record> records;
  std::unordered_set<Name> disputedRecords;  ///< Those whose definitions differ.
};

}  // namespace mpils::workspace
