// One run of a program: the choices that fix it, and what came of it.
#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/machine/inputs.h"
#include "analysis/ranks/machine/made_up.h"
#include "analysis/ranks/report.h"
#include "analysis/ranks/world/traffic.h"

namespace mpils::ranks {

struct Scenario {
  FunctionStart start;  ///< Empty for a run of the program.
  int rankCount = 2;
  bool isRankCountGiven = false;
  bool buffersSends = false;
  Witnesses witnesses;
  std::optional<size_t> givenRun;              ///< Indexes Options::givenRuns.
  std::vector<std::string> arguments;          ///< Of that run.
  std::set<size_t> options;                    ///< The hashes of the variables whose defaults count as inputs.
  const ir::Expr* flippedCondition = nullptr;  ///< An unknown condition that goes against the preference.
  std::vector<size_t> wildcardChoices;         ///< Which sender the first contested receives take.
  bool prefersLatestSender = false;            ///< For the contested receives after those.

  friend bool operator==(const Scenario&, const Scenario&) = default;
};

/// A wildcard receive that more than one message could match.
struct ChoicePoint {
  Party receive;
  size_t candidates = 0;
  size_t choice = 0;
};

struct Outcome {
  enum class Ending : uint8_t { Finished, Faulted, Rejected, TooFewRanks, GaveUp };

  Ending ending = Ending::Finished;
  std::vector<Fault> faults;  ///< If it Faulted, the last one ended it.
  std::vector<ChoicePoint> choicePoints;
  std::vector<const ir::Expr*> flippableConditions;
  std::vector<std::string> notes;
  std::string whyCutShort;  ///< If it GaveUp.
  ir::Site decidingTest;    ///< The `if` under which the program stopped itself or finalized.
  int highestNamedRank = 0;
  bool hasWildcards = false;
  bool hasComputedPeers = false;
  bool hasCommunicated = false;
  uint64_t steps = 0;
  Traffic traffic;
  bool wasInDoubt = false;
  bool hasMadeUpPeers = false;
  MadeUpState::Answers contents;
  std::map<std::string, std::optional<std::string>> filesRead;  ///< By a given run.
  std::vector<const ir::Function*> entered;                     ///< By any rank.
};

}  // namespace mpils::ranks
