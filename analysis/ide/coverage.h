// Counts the MPI calls of a file and says which were not checked, be they in a program or only in the text.
#pragma once

#include <map>
#include <set>

#include "analysis/ide/snapshot.h"

namespace mpils::ide {

class Coverage {
 public:
  Coverage(const Snapshot& snapshot, const std::set<Name>& paths);

  /// Fills in the counts of one of those files. An unchecked call makes it partial.
  void describe(FileReport& report) const;

 private:
  using Calls = std::map<std::pair<Location, mpi::RoutineId>, rules::CallCoverage>;

  void add(const rules::CallCoverage& call);
  void addUnlinked(const ir::Unit& unit);
  void addLost(const ir::Unit& unit);
  void addUnread(Name path, Language language);

  const Snapshot& snapshot_;
  std::map<Name, Calls> files_;
  std::set<Location> analysed_;  ///< Functions.
};

}  // namespace mpils::ide
