// A send or receive that is missing leaves traces where it belongs: an empty branch, a request counter that counts
// nothing, variables that are set for no one, a buffer that nothing fills, a block shorter than its twin.
#pragma once

#include "analysis/rules/matching/fixes/analogy.h"
#include "analysis/rules/support/rank_table.h"

namespace mpils::rules {

/// What is known of the call that is missing.
struct Wanted {
  const Side* side = nullptr;
  ir::Site lone;            ///< The other end.
  PeerTable partners;       ///< Some ranks that must make it, with their peers. May be empty.
  bool isComplete = false;  ///< `partners` has all such ranks.
  ir::Site stuck;           ///< The message or wait at which such a rank stood still, or empty.
  ir::Site wait;            ///< One that lacks its request, or empty.
};

/// A place between two statements.
struct Vacancy {
  const ir::Function* function = nullptr;
  const ir::Stmt* owner = nullptr;  ///< Of `body`; null at the top of the function.
  const edit::Body* body = nullptr;
  size_t index = 0;  ///< The call goes before this statement, or at the end.
  double evidence = 0;

  ir::Site analogue;  ///< The call of the wanted kind whose surroundings are most like these.
  bool isAlike = false;
  bool keepsNames = false;             ///< The calls around it have the same buffers as their other ends.
  Differences differences;             ///< From the analogue's surroundings to these.
  std::vector<const ir::Expr*> spare;  ///< Integers that are set just before, and not read.
  const ir::Expr* orphan = nullptr;    ///< A buffer that is read next and never set, or just set and never read.
  const ir::Expr* probe = nullptr;     ///< That no receive follows.
  const ir::Expr* counter = nullptr;   ///< Of requests, which counts a call that isn't there.
  bool countsFirst = false;
  const ir::Expr* requests = nullptr;  ///< The argument of the wait for that call.
  std::optional<int64_t> slot;         ///< In `requests`, which no call posts into.

  const ir::Stmt* previous() const;
  const ir::Stmt* next() const;
  /// A statement at or just around it, or null in an empty function.
  const ir::Stmt* place() const;
};

/// With this much evidence, a vacancy is a better guess than anything that follows from the ranks alone.
constexpr double strongEvidence = 6;

/// Best first.
std::vector<Vacancy> findVacancies(const flow::Facts& facts, RankTable& table, const Wanted& wanted);

/// The calls of one side in a function.
std::vector<const ir::Expr*> callsOf(const ir::Function& function, const Side& side);

}  // namespace mpils::rules
