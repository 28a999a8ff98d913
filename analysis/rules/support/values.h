// The few values that an integer or a handle can have, found by following assignments backwards, and arguments into
// their callers. Given a rank and a size, it tells which branches that rank takes and whom it talks to.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/flow/facts.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

/// Without a value: any. MPI constants count as their mpi::Constant::value.
using ValueSet = std::optional<std::set<int64_t>>;

std::optional<int64_t> onlyValue(const ValueSet& values);

/// A rank of a communicator.
struct Process {
  int rank = 0;
  int size = 0;

  friend auto operator<=>(const Process&, const Process&) = default;
};

class Values {
 public:
  explicit Values(const flow::Facts& facts, std::optional<Process> process = std::nullopt)
      : facts_(facts), process_(process) {}

  /// Where the expression stands.
  ValueSet of(const ir::Function& function, const ir::Expr& expr);
  /// If it were evaluated just before `stmt`.
  ValueSet before(const ir::Function& function, const ir::Stmt& stmt, const ir::Expr& expr);
  /// False if a condition around the statement rules it out.
  bool mayRun(const ir::Function& function, const ir::Stmt& stmt);
  /// The predefined datatype or other handle that `expr` always is, or null.
  const mpi::Constant* constantOf(const ir::Function& function, const ir::Expr& expr);
  /// Fixes a loop's variable for the questions that follow.
  void assume(const ir::CountedLoop& loop, int64_t value);
  ValueSet iterationsOf(const ir::Function& function, const ir::CountedLoop& loop);

 private:
  ValueSet evaluate(const ir::Function& function, const ir::Expr& expr, flow::NodeId node);
  ValueSet compute(const ir::Function& function, const ir::Expr& expr, flow::NodeId node);
  ValueSet ofPlace(const ir::Function& function, const ir::Expr& place, flow::NodeId node);
  ValueSet ofLocal(const ir::Function& function, const ir::Expr& place, flow::NodeId node);
  ValueSet ofShared(const ir::Function& function, const ir::Expr& place, flow::NodeId node);
  ValueSet ofParameter(const ir::Function& function, const ir::Expr& place);
  /// What a node that may write `place` leaves in it.
  ValueSet written(const ir::Function& function, const ir::Expr& place, flow::NodeId node);
  bool mayTake(const ir::Function& function, flow::NodeId from, flow::NodeId to);

  const flow::Facts& facts_;
  std::optional<Process> process_;
  std::map<std::pair<const ir::Expr*, flow::NodeId>, ValueSet> known_;
  std::map<const ir::Stmt*, int64_t> assumed_;
  int depth_ = 0;
  int64_t steps_ = 0;
};

/// The counted loops around a statement, innermost first.
std::vector<ir::CountedLoop> countedLoopsAround(const flow::Cfg& cfg, const ir::Stmt& stmt);

}  // namespace mpils::rules
