// What running a program rank by rank has shown, as rules, fixes and hovers see it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/base/rule_id.h"
#include "analysis/ir/program.h"

namespace mpils::ranks {

/// Messages that went from one call to another. Ranks are those of MPI_COMM_WORLD.
struct Transfer {
  int rankCount = 0;
  int from = 0;
  int to = 0;
  ir::Site send;
  ir::Site receive;
  std::optional<int64_t> tag;    ///< Of the first message.
  std::optional<int64_t> count;  ///< Of the first message.
  int times = 0;
};

/// One collective operation: the call that each rank made.
struct Meeting {
  int rankCount = 0;
  std::vector<int> ranks;
  std::vector<ir::Site> sites;  ///< Parallel to `ranks`.
  std::optional<int> root;
};

/// One rank's part in a fault.
struct Party {
  int rank = 0;
  ir::Site site;                  ///< Empty if the rank has left `main`.
  std::vector<ir::Site> callers;  ///< The calls that led there, outermost first.
  std::optional<int> peer;
  std::optional<int64_t> tag;
  std::string note;                     ///< "rank 1 waits here"
  std::optional<uint32_t> pastGuesses;  ///< Of its rank, if it is a call.
};

/// What a fault rests on, which decides whether a run from a made-up state can show it.
enum class Basis : uint8_t {
  Program,   ///< What came before the function, so it can't.
  Call,      ///< One call's arguments.
  Rank,      ///< What one rank has done in the function.
  Exchange,  ///< The messages of the function.
};

/// A breach of the standard, with the scenario that shows it.
struct Fault {
  RuleId rule{};
  bool isCertain = true;  ///< False if it depends on buffering, timing or an input.
  int rankCount = 0;
  std::string message;
  std::vector<Party> parties;           ///< The first is to blame.
  const ir::Function* start = nullptr;  ///< Of a function's run, if the fault needs all ranks to enter it together.
};

struct Report {
  std::vector<Fault> faults;
  std::vector<Fault> functionFaults;            ///< From runs of single functions.
  std::vector<Transfer> transfers;              ///< Distinct in rank count, ranks and sites.
  std::vector<Meeting> meetings;                ///< Distinct in rank count, ranks and sites.
  std::unordered_set<const ir::Expr*> reached;  ///< The MPI calls that some run made.
  std::vector<int> triedRankCounts;
  std::vector<int> finishedRankCounts;  ///< Those at which a run came to its end.
  std::vector<std::string> notes;       ///< Why the runs were partial; empty if they were complete.

  // These are of runs with two ranks or more. Each reason ends with what the user can do.
  std::unordered_set<const ir::Function*> entered;
  std::unordered_set<const ir::Expr*> judged;  ///< The calls that met their counterparts with nothing in doubt.
  /// The calls that were made, each with why it could not be judged on some occasion, or with nothing.
  std::unordered_map<const ir::Expr*, std::string> doubts;
  std::string earlyEnd;  ///< Why no run came to its end. Empty if one did.

  std::vector<std::shared_ptr<const void>> kept;  ///< The runs and slices behind it, which the next edit may reuse.
};

}  // namespace mpils::ranks
