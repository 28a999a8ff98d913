// Who defines and who mentions each link name: the tables that linking looks things up in.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/ir/unit.h"

namespace mpils::project {

/// What a function or a global's initialiser names, each once, in order of appearance.
struct Mentions {
  std::vector<Name> functions;
  std::vector<Name> globals;
  std::vector<Name> records;
  std::vector<Name> constructed;  ///< Records whose overriders may be called from then on.
  bool callsMpi = false;
  bool callsAnything = false;
};

Mentions mentionsOf(const ir::Function& function);
Mentions mentionsOf(const ir::Global& global);
Mentions mentionsOf(const ir::Record& record);

template <class T>
struct Definition {
  size_t unit = 0;
  const T* entity = nullptr;
};

/// Each name's definitions are in the order of their units.
template <class T>
using Definitions = std::unordered_map<Name, std::vector<Definition<T>>>;

class Symbols {
 public:
  explicit Symbols(std::span<const std::shared_ptr<const ir::Unit>> unsorted);

  const Mentions& mentionsOf(const ir::Function& function);
  /// The functions that may come to call MPI, going by names alone.
  std::unordered_set<Name> namesReachingMpi();

  std::vector<std::shared_ptr<const ir::Unit>> units;  ///< Sorted by path.
  std::vector<bool> hasMain;
  Definitions<ir::Function> functions;  ///< Without stubs of MPI routines.
  Definitions<ir::Global> globals;
  Definitions<ir::Record> records;

 private:
  std::unordered_map<const ir::Function*, Mentions> mentions_;
};

}  // namespace mpils::project
