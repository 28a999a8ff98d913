// What `suggest` lists: the model's calls after their trial by the checker, and the checker's own.
#pragma once

#include "analysis/ide/driver.h"
#include "inference/advisor.h"

namespace mpils::model {

struct Suggestion : inference::Suggestion {
  bool isVerified = false;  ///< Inserting it, alone or with the others, removes an error or warning and adds none.
};

struct Restoration {
  std::vector<Suggestion> suggestions;  ///< Most confident first.
  std::vector<size_t> plan;             ///< The numbers, among those proposed, of the likely and the verified ones.
};

/// The kinds of call that the checker's errors and warnings say are missing.
std::vector<inference::Clue> cluesIn(const ide::Snapshot& snapshot);

/// Drops what the checker refutes, and marks what it confirms.
Restoration vet(ide::Driver& driver, const ide::Snapshot& snapshot, const inference::Restoration& proposed);

/// Adds the calls that the checker's fixes would insert into the unit's file, and sorts the list.
void addCheckerCalls(std::vector<Suggestion>& suggestions, ide::Driver& driver, const ide::Snapshot& snapshot,
                     const ir::Unit& unit);

/// The first verified fix of an error or warning that only adds calls to the unit's file.
std::optional<Fix> firstInsertion(ide::Driver& driver, const ide::Snapshot& snapshot, const ir::Unit& unit);

}  // namespace mpils::model
