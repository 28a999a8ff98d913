// To write "on the ranks that need it, from the rank that sends it", a fix tabulates what it needs for a few rank
// counts and looks for an expression of the author's, or a plain formula, with that table.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/edit/editor.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {

using Processes = std::set<Process>;
/// For each process that takes part, the ranks that it deals with.
using PeerTable = std::map<Process, std::set<int>>;

class RankTable {
 public:
  RankTable(const flow::Facts& facts, const std::set<int>& sizes);

  Processes all() const;
  Values& valuesOn(Process process) { return values_.at(process); }
  /// Those that no condition, here or in the callers, keeps from the statement.
  Processes runners(const ir::Function& function, const ir::Stmt& stmt);
  /// The values of a peer argument that are ranks. Empty if some are not known.
  std::optional<PeerTable> peersOf(const ir::Site& call, const ir::Expr& peer);

  /// An expression that has the table's value on each of its processes, just before `place`.
  std::optional<std::string> expressionFor(edit::Editor& editor, const ir::Stmt& place, const PeerTable& wanted);
  /// A condition that picks `wanted` out of `among`.
  std::optional<std::string> conditionFor(edit::Editor& editor, const ir::Stmt& place, const Processes& wanted,
                                          const Processes& among);
  std::optional<std::string> rankAt(edit::Editor& editor, const ir::Stmt& place, const Processes& among);
  std::optional<std::string> sizeAt(edit::Editor& editor, const ir::Stmt& place, const Processes& among);

 private:
  bool runs(Process process, const ir::Function& function, const ir::Stmt& stmt, int depth);
  std::optional<std::string> variableFor(edit::Editor& editor, const ir::Stmt& place, const PeerTable& wanted);

  const flow::Facts& facts_;
  std::map<Process, Values> values_;
};

Processes processesOf(const PeerTable& table);
/// The table of the other ends.
PeerTable inverseOf(const PeerTable& table);

/// The variable called `name` that is in scope just before `place`, or null.
const ir::Variable* visibleVariable(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& place,
                                    Name name);
/// Whether each variable in an expression of `home` has a namesake in scope at `place`.
bool isVisible(const flow::Facts& facts, const ir::Site& expr, const ir::Function& function, const ir::Stmt& place);

}  // namespace mpils::rules
