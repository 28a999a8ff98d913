// The tests at which ranks part, so that some make a collective and the others don't. No run is needed.
//
// For each branch with evidence that ranks differ, the collectives are compared that either side makes before the two
// meet again. A side that ends the program takes all ranks with it, and is no fault. Nor are partings that may make up
// for each other, or those within code that only a master or only its workers run.
#pragma once

#include <unordered_set>

#include "analysis/rules/collective/collectives.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

struct Parting {
  ir::Site test;
  Evidence evidence;
  CallPath collective;     ///< It begins in the test's function, unless an exception leaves that.
  CallPath instead;        ///< What the other ranks call at that point, if anything.
  bool isOneRank = false;  ///< At most one rank makes the collective.
  bool isAllButOne = false;
  bool isAfterFailure = false;  ///< `test` is one that only the absent rank makes, on a way that runs pass by.
};

struct Partings {
  std::vector<Parting> faults;
  /// The collectives which all members reach together, as far as their own function decides that.
  std::unordered_set<const ir::Expr*> agreed;
  /// For the others, a test that may differ between ranks. Empty if the communicator is the trouble.
  std::unordered_map<const ir::Expr*, ir::Site> unsettled;
};

const Partings& partingsOf(const flow::Facts& facts);
/// Those of a test of the rank stand at the collective, and those of a test of data at the test.
void reportPartings(const Context& context, bool byRank, std::vector<Detection>& found);

}  // namespace mpils::rules
